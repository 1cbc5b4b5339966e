cli_sources += files(
  'merge.c',
)
