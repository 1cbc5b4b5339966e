core_sources += files(
  'apply.c',
  'assert.c',
  'save.c',
  'saved_flags.c',
  'set.c',
  'sets.c',
)
binding_sources += files('../binding/scripting.c')
