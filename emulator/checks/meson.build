emulator_sources += files(
  'access.c',
  'atomics.c',
  'barriers.c',
  'clocks.c',
  'copies.c',
  'detector.c',
  'findings.c',
  'flags.c',
  'hooks.c',
  'ordering.c',
  'regions.c',
  'shadow.c',
  'sharing.c',
  'spans.c',
  'stores.c',
  'windows.c',
)
rewriter_sources += files('new.c')
