sources = files(
  'cubins.c',
  'inlining.c',
  'line_code.c',
  'linespec.c',
)
