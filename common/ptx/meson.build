sources = files(
  'flow.c',
)
