sources = files(
  'inlining.c',
  'line_code.c',
)
