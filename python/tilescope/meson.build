foreach source : [
  '__init__.py',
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
