library_sources += files(
  'decoding.c',
)
