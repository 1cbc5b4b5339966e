sources += files(
  'linkage.c',
  'log.c',
)
