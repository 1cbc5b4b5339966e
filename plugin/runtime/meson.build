runtime_sources = files(
  'builtins.c',
)
subdir('api')
subdir('memory')

# It is linked into the user's program. Without debug information, `step` does not enter it.
static_library(
  'tilescope-runtime',
  runtime_sources,
  include_directories: headers,
  c_args: ['-g0', '-O2', '-fno-omit-frame-pointer', '-fno-sanitize=all'],
  pic: true,
)
