tool_sources += files(
  'allocations.c',
  'emulation.c',
  'evidence.c',
  'findings.c',
  'host_lines.c',
  'host_symbols.c',
  'nans.c',
  'output.c',
  'own_findings.c',
  'processes.c',
  'program.c',
  'run.c',
  'state.c',
  'supervisor.c',
)

# GCC has it among its own files, where clang-tidy does not look.
backtrace = declare_dependency(
  compile_args: '-idirafter' + run_command('gcc', '-print-file-name=include', check: true).stdout().strip(),
  dependencies: compiler.find_library('backtrace', static: true),
)
