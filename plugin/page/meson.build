core_sources += files(
  'report.c',
)
