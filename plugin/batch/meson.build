core_sources += files(
  'assert.c',
  'apply.c',
  'save.c',
  'set.c',
)
