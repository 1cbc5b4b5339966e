core_sources += files(
  '../commands/saved.c',
  '../commands/scripting.c',
  '../commands/settings.c',
  '../commands/waiting_flags.c',
  'apply.c',
  'assert.c',
  'save.c',
  'saved_flags.c',
  'set.c',
  'sets.c',
)
binding_sources += files('../binding/scripting.c')
