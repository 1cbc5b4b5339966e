emulator_sources += files(
  'blas/cpu.c',
  'blas/descriptors.c',
  'blas/gemm.c',
  'blas/handles.c',
  'blas/jobs.c',
  'blas/matmul.c',
  'blas/matrices.c',
  'blas/products.c',
  'blas/vectors.c',
  'driver/contexts.c',
  'driver/copies.c',
  'driver/errors.c',
  'driver/kernels.c',
  'driver/linker.c',
  'driver/lookup.c',
  'driver/memory.c',
  'driver/modules.c',
  'driver/streams.c',
  'lacking.S',
  'vendors.c',
)

# This folder is on an emulated program's library path. The loader sees that each link leads to a
# library that it already has.
foreach name : ['libcuda.so', 'libcuda.so.1', 'libnvidia-ml.so.1']
  custom_target(
    name,
    output: name,
    command: ['ln', '-sfn', '../libtilescope-emulator.so', '@OUTPUT@'],
    build_by_default: true,
  )
  install_symlink(
    name,
    pointing_to: '../libtilescope-emulator.so',
    install_dir: private_folder / 'emulator/libraries',
  )
endforeach
