cli_sources += files(
  'assembly.c',
  'directives.c',
  'cc.c',
)
