runtime_sources = files(
  'barriers.c',
  'breakpoints.c',
  'deadlocks.c',
  'devices.c',
  'faults.c',
  'host.c',
  'idleness.c',
  'journey.c',
  'lockstep.c',
  'residency.c',
  'scheduler.c',
  'shared.c',
  'signalling.c',
  'sites.c',
  'switch.S',
  'turns.c',
  'warps.c',
)
subdir('api')
subdir('matrices')
subdir('memory')

builtins = static_library('builtins', 'builtins.c', c_args: ['-g', '-fno-sanitize=all'], pic: true)

# It is linked into the user's executable. Without debug information, `step` does not enter it.
static_library(
  'tilescope-runtime',
  runtime_sources,
  include_directories: headers,
  c_args: ['-g0', '-O2', '-fno-omit-frame-pointer', '-fno-sanitize=all'],
  objects: builtins.extract_all_objects(recursive: false),
  pic: false,
  install: true,
  install_dir: get_option('libdir') / 'tilescope/plugin/runtime',
)
