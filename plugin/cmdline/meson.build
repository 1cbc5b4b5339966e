sources = files(
  'arguments.c',
  'dispatch.c',
  'help.c',
  'saved.c',
  'settings.c',
)
