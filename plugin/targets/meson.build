sources = files(
  'choice.c',
  'launch.c',
  'logging.c',
)
