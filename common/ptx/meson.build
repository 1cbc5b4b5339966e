sources = files(
  'flow.c',
  'homes.c',
  'printer.c',
)
