emulator_sources += files(
  'approximations.c',
  'bits.c',
  'comparisons.c',
  'conversions.c',
  'decoding.c',
  'floats.c',
  'form.c',
  'integers.c',
  'video.c',
)
