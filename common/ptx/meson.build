sources = files(
  'flow.c',
  'homes.c',
)
