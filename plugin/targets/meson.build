sources = files(
  'choice.c',
)
