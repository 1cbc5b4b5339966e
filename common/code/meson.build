sources = files(
  'fatbin.c',
  'lines.c',
  'register_map.c',
)
