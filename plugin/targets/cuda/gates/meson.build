sources += files(
  'cache.c',
  'loading.c',
  'loads.c',
  'plan.c',
  'unseen.c',
)
