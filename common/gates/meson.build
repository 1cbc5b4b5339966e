sources = files(
  'control.c',
)
