sources += files(
  'linkage.c',
)
