sources = files(
  'file_kinds.c',
  'map.c',
  'memory.c',
  'output.c',
  'system.c',
  'text.c',
)
