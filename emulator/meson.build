emulator_sources = files('../common/model/hazard_names.c')
library_sources = []
foreach folder : [
  'api',
  'checks',
  'device',
  'execution',
  'instructions',
  'libraries',
  'loading',
  'matrices',
]
  subdir(folder)
endforeach

builtins = static_library(
  'builtins',
  'device/builtins.c',
  c_args: ['-g', '-fno-sanitize=all'],
  pic: true,
)

# It is linked into the user's executable. Without debug information, `step` does not enter it.
static_library(
  'tilescope-runtime',
  emulator_sources,
  include_directories: headers,
  c_args: ['-g0', '-O2', '-fno-omit-frame-pointer', '-fno-sanitize=all'],
  objects: builtins.extract_all_objects(recursive: false),
  pic: false,
  install: true,
  install_dir: private_folder / 'emulator',
)
