project(
  'tilescope',
  'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: [
    'b_pie=true', 'c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'libdir=lib',
  ],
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
  dependency('libxxhash', static: true),
  dependency('libzstd', static: true),
  dependency('dl'),
  dependency('threads'),
  compiler.find_library('iberty', static: true),
  compiler.find_library('m'),
]

# Its header lies among gcc's own. It is copied, because clang cannot use the others there.
gcc_headers = run_command('gcc', '-print-file-name=include', check: true).stdout().strip()
configure_file(
  input: gcc_headers / 'backtrace.h',
  output: 'backtrace.h',
  command: ['cp', '@INPUT@', '@OUTPUT@'],
)
backtrace = declare_dependency(
  compile_args: '-idirafter' + meson.current_build_dir(),
  dependencies: compiler.find_library('backtrace', static: true),
)

# The program finds its parts beside itself, so this folder is laid out as the build folder is.
private_folder = get_option('libdir') / 'tilescope'

headers = include_directories('.', 'common', 'include', 'plugin')

# From the bottom up. A layer may use only those before it.
layers = [
  'common/base',
  'common/model',
  'common/code',
  'common/ptx',
  'common/gates',
  'plugin/session',
  'plugin/modules',
  'plugin/symbols',
  'plugin/targets/cuda',
  'plugin/targets/emulator',
  'plugin/targets',
  'plugin/expr',
  'plugin/engine',
  'plugin/doctor',
  'plugin/render',
  'plugin/cmdline',
  'plugin/console',
  'plugin/commands',
]
layer_libraries = []
foreach layer : layers
  subdir(layer)
  layer_libraries += static_library(
    layer.underscorify(),
    sources,
    include_directories: headers,
    dependencies: libraries,
    gnu_symbol_visibility: 'hidden',
  )
endforeach
custom_target(
  output: 'layers.checked',
  input: layer_libraries,
  command: [
    [find_program('python3'), files('scripts/check_layers.py')],
    [meson.project_source_root(), '@OUTPUT@', layers, '--', '@INPUT@'],
  ],
  build_by_default: true,
)
core = declare_dependency(
  link_with: static_library('tilescope', link_whole: layer_libraries),
  include_directories: headers,
  dependencies: libraries,
)

subdir('agent')
subdir('emulator')
subdir('plugin/hosts')
subdir('tools')
subdir('python')
if get_option('unit_tests')
  subdir('tests/unit')
endif

program = executable(
  'tilescope',
  tool_sources,
  c_args: '-DTILESCOPE_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [
    core,
    backtrace,
    dependency('json-c', static: true),
    dependency('liblzma', static: true),
    dependency('zlib', static: true),
  ],
  install: true,
  install_dir: private_folder,
)

# A relative link, so that the installed tree can be moved.
way_to_program = run_command(
  ['realpath', '--canonicalize-missing', '--no-symlinks'],
  ['--relative-to', get_option('prefix') / get_option('bindir')],
  get_option('prefix') / private_folder / 'tilescope',
  check: true,
)
install_symlink(
  'tilescope',
  install_dir: get_option('bindir'),
  pointing_to: way_to_program.stdout().strip(),
)
install_subdir(
  meson.current_build_dir() / 'python',
  install_dir: private_folder,
  exclude_directories: [
    '__pycache__',
    'tilescope/__pycache__',
    'tilescope/_core.abi3.so.p',
    'tilescope/libtilescope-agent.so.p',
    'tilescope/gdb/__pycache__',
    'tilescope/lldb/__pycache__',
  ],
)

custom_target(
  output: 'tilescope.1',
  input: ['scripts/manual.py', 'docs/tilescope.1.in'],
  command: [find_program('python3'), '@INPUT0@', 'man', program, '@INPUT1@', '@OUTPUT@'],
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
subdir('scripts/completion')

manual_folder = get_option('datadir') / 'doc/tilescope'
install_data('README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', install_dir: manual_folder)
install_subdir('docs', install_dir: manual_folder, exclude_files: 'tilescope.1.in')
install_subdir('examples', install_dir: manual_folder, exclude_files: '.clang-format')
