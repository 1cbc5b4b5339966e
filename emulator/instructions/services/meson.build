emulator_sources += files(
  'decoding.c',
  'device_runtime.c',
  'printing.c',
  'registers.c',
)
