sources = files(
  'entry.c',
  'file_kinds.c',
  'log.c',
  'map.c',
  'memory.c',
  'output.c',
  'owner.c',
  'spawn.c',
  'system.c',
  'text.c',
)
