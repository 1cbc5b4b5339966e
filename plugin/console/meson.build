core_sources += files(
  'console.c',
)
