project(
  'tilescope',
  'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

compiler = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-Wno-missing-braces',
  '-Wno-missing-field-initializers',
  '-fno-semantic-interposition',
  language: 'c',
)

# GPU hosts often allow no installs, so only glibc and libelf are linked dynamically.
libraries = [
  dependency('libelf'),
  dependency('liblz4', static: true),
  dependency('libutf8proc', static: true),
  dependency('libzstd', static: true),
  dependency('dl'),
  dependency('threads'),
  compiler.find_library('m'),
]

subdir('include')
subdir('plugin')
subdir('python')
if get_option('unit_tests')
  subdir('tests/unit')
endif

executable('tilescope', cli_sources, dependencies: [core, cli_libraries])
