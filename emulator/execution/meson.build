emulator_sources += files(
  'cores.c',
  'light.c',
  'memory.c',
  'passes.S',
  'racing.c',
  'tiles.c',
  'waiting.c',
)
