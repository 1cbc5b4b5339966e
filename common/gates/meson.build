sources = files(
  'code_map.c',
  'comparison.c',
  'control.c',
  'options.c',
  'source.c',
)
