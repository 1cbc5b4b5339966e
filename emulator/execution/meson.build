emulator_sources += files(
  'cores.c',
  'light.c',
  'memory.c',
  'passes.S',
  'tiles.c',
  'waiting.c',
)
