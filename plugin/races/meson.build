core_sources += files(
  'races.c',
)
