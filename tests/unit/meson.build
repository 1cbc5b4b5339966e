cmocka = dependency('cmocka')

# The model of the driver and of the debugger stands in for cuda-gdb in all of them.
model = static_library(
  'model',
  'model_barriers.c',
  'model_code.c',
  'model_debugger.c',
  'model_driver.c',
  dependencies: [core, cmocka],
)

foreach name : [
  'arguments',
  'break',
  'float_gates',
  'freeze',
  'gates',
  'interrupts',
  'launch',
  'launch_log',
  'model',
  'pipelines',
  'ptx',
  'readers',
  'readings',
  'report',
  'run_to',
  'untested',
  'watchdog',
]
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      link_whole: model,
      dependencies: [core, cmocka],
    ),
  )
endforeach

test(
  'replay',
  executable(
    'test_replay',
    'test_replay.c',
    link_whole: model,
    dependencies: [core, cmocka],
  ),
  workdir: meson.project_source_root() / 'tests/recordings',
)

test(
  'gate_traces',
  executable(
    'test_gate_traces',
    'test_gate_traces.c',
    link_whole: model,
    link_args: ['-Wl,--wrap=ts_require_gates'],
    dependencies: [core, cmocka],
  ),
)

test(
  'failures',
  executable(
    'test_failures',
    'test_failures.c',
    link_whole: model,
    link_args: ['-Wl,--wrap=calloc,--wrap=sem_timedwait'],
    dependencies: [core, cmocka],
  ),
  timeout: 120,
)

test(
  'catches',
  executable(
    'test_catches',
    'test_catches.c',
    link_args: ['-Wl,--wrap=ts_access_of'],
    dependencies: [core, cmocka],
  ),
)

test(
  'loading',
  executable(
    'test_loading',
    'test_loading.c',
    link_args: ['-Wl,--wrap=cuda_has_agent,--wrap=cuda_launched_kernels,--wrap=cuda_ran_unasked'],
    dependencies: [core, cmocka],
  ),
  workdir: meson.project_source_root() / 'tests/images',
)

test(
  'catch_reports',
  executable(
    'test_catch_reports',
    'test_catch_reports.c',
    link_args: ['-Wl,--wrap=cuda_read_gate_stop,--wrap=cuda_find_catch_stops'],
    dependencies: [core, cmocka],
  ),
)
