runtime_sources += files(
  'first.c',
)
