sources += files(
  'linkage.c',
  'log.c',
  'readings.c',
)
