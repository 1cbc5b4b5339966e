emulator_sources += files(
  'decoding.c',
  'sampling.c',
  'surfaces.c',
)
