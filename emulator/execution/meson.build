emulator_sources += files(
  'catches.c',
  'cores.c',
  'light.c',
  'memory.c',
  'passes.S',
  'racing.c',
  'tiles.c',
  'waiting.c',
)
