cli_sources += files(
  'assembly.c',
  'cc.c',
)
