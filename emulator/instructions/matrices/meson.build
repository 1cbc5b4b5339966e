emulator_sources += files(
  'bands.c',
  'decoding.c',
  'mma.c',
  'moves.c',
  'wgmma.c',
  'wmma.c',
)
