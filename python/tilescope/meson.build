foreach source : [
  '__init__.py',
  'folders.py',
  'printers.py',
  'reports.py',
]
  fs.copyfile(source)
endforeach
subdir('gdb')
subdir('lldb')

# Any Python's headers will do: the stable ABI makes one build load in 3.8 and all after it.
python_headers = dependency('python3').partial_dependency(compile_args: true, includes: true)
shared_module(
  '_core',
  hosts_sources,
  name_prefix: '',
  name_suffix: 'abi3.so',
  c_args: '-DPy_LIMITED_API=0x03080000',
  dependencies: [core, dependency('json-c', static: true), python_headers.as_system()],
  link_args: '-Wl,--version-script=' + exports,
)

# It is preloaded into the user's program. Without debug information, `step` does not enter it.
shared_module(
  'tilescope-agent',
  agent_sources,
  include_directories: headers,
  c_args: ['-g0', '-O2'],
  override_options: ['b_sanitize=none'],
  gnu_symbol_visibility: 'hidden',
  dependencies: [dependency('dl'), dependency('threads')],
  link_args: ['-Wl,-Bsymbolic,-z,initfirst,-z,now,-z,defs'],
)
