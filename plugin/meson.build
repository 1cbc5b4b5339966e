core_sources = files(
  run_command(
    ['find', 'base', 'commands', 'doctor', 'engine', 'expr', 'model', 'report', 'targets/cuda'],
    ['targets/choice.c', '-name', '*.c', '!', '-name', 'cubin.c', '!', '-name', 'linkage.c'],
    check: true,
  ).stdout().split(),
)

# These reach into cuda-gdb. The tests' model of the driver stands in for them.
debugger_sources = files(
  'targets/cuda/cubin.c',
  'targets/cuda/linkage.c',
)

binding_sources = files(
  'binding/calls.c',
  'binding/cpu.c',
  'binding/ctrl_c.c',
  'binding/host.c',
  'binding/module.c',
  'binding/types.c',
)
cli_sources = files(
  'cli/doctor.c',
  'cli/main.c',
)
exports = meson.current_source_dir() / 'binding/exports.map'

headers = include_directories('.', '../include')
cli_libraries = []
foreach folder : ['batch', 'compiler', 'console', 'page', 'races', 'ranks', 'runtime', 'targets/emulator']
  subdir(folder)
endforeach

core_alone = declare_dependency(
  link_with: static_library(
    'core',
    core_sources,
    include_directories: headers,
    dependencies: libraries,
    gnu_symbol_visibility: 'hidden',
  ),
  include_directories: headers,
  dependencies: libraries,
)
core = declare_dependency(sources: debugger_sources, dependencies: core_alone)
