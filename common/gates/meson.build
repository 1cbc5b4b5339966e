sources = files(
  'code_map.c',
  'control.c',
)
