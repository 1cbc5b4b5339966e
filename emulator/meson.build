emulator_sources = files(
  '../common/model/cuda_headers.c',
  '../common/model/hazard_names.c',
  '../common/model/set_terms.c',
  '../common/model/suppressions.c',
)
emulator_sources += files('../common/model/host_faults.c')
foreach folder : [
  'api',
  'checks',
  'device',
  'execution',
  'instructions',
  'libraries',
  'loading',
  'textures',
]
  subdir(folder)
endforeach

builtins = static_library(
  'builtins',
  'device/builtins.c',
  c_args: ['-g', '-fno-sanitize=all'],
  pic: true,
)

# The archive must be complete, so it takes in what it uses of libbacktrace and the demangler.
symbol_readers = custom_target(
  output: 'symbol_readers.o',
  command: [
    [compiler.cmd_array(), '-r', '-nostdlib', '-Wl,--strip-debug', '-o', '@OUTPUT@'],
    ['-ubacktrace_create_state', '-ubacktrace_pcinfo', '-ucplus_demangle_v3_callback'],
    ['-l:libbacktrace.a', '-l:libiberty.a'],
  ],
)

# Without debug information, `step` does not enter the runtime.
runtime_flags = ['-g0', '-O2', '-fno-strict-aliasing', '-fno-omit-frame-pointer', '-fno-sanitize=all']

# `tilescope cc` links all of this into a program, in place of CUDA's runtime.
emulator_archive = static_library(
  'tilescope-emulator',
  emulator_sources,
  symbol_readers,
  include_directories: headers,
  dependencies: backtrace.partial_dependency(compile_args: true),
  c_args: runtime_flags,
  objects: builtins.extract_all_objects(recursive: false),
  pic: true,
  install: true,
  install_dir: private_folder / 'emulator',
)

# Binding a symbol late would run the loader on a CUDA thread's small stack.
shared_library(
  'tilescope-emulator',
  link_whole: emulator_archive,
  link_args: [
    '-fno-sanitize=all',
    '-Wl,-z,now,-z,nodelete,-Bsymbolic',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  ],
  link_depends: 'exports.map',
  dependencies: [dependency('dl'), dependency('threads'), compiler.find_library('m')],
  install: true,
  install_dir: private_folder / 'emulator',
)
