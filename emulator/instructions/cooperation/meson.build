emulator_sources += files(
  'atomics.c',
  'barriers.c',
  'copies.c',
  'decoding.c',
  'mbarriers.c',
  'reductions.c',
  'tensor_copies.c',
  'tensor_maps.c',
  'warps.c',
)
