runtime_sources += files(
  'access.c',
  'atomics.c',
  'detector.c',
  'hooks.c',
  'new.c',
  'regions.c',
)
