foreach source : [
  '__init__.py',
  'gdb_breakpoints.py',
  'gdb_commands.py',
  'gdb_emulator.py',
  'gdb_focus.py',
  'gdb_host.py',
  'gdb_locations.py',
  'gdb_output.py',
  'gdb_parameters.py',
  'gdb_printers.py',
  'gdb_running.py',
  'gdb_scripting.py',
  'gdb_values.py',
  'lldb_breakpoints.py',
  'lldb_commands.py',
  'lldb_cpu.py',
  'lldb_expressions.py',
  'lldb_host.py',
  'lldb_locations.py',
  'lldb_printers.py',
  'lldb_session.py',
  'lldb_stops.py',
  'lldb_symbols.py',
  'lldb_values.py',
  'reports.py',
]
  fs.copyfile(source)
endforeach

# Any Python's headers will do: the stable ABI makes one build load in 3.8 and all after it.
python_headers = dependency('python3').partial_dependency(compile_args: true, includes: true)
shared_module(
  '_core',
  binding_sources,
  name_prefix: '',
  name_suffix: 'abi3.so',
  c_args: '-DPy_LIMITED_API=0x03080000',
  dependencies: [core, python_headers.as_system()],
  link_args: '-Wl,--version-script=' + exports,
)
