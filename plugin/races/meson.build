core_sources += files(
  'debugger.c',
  'races.c',
  'words.c',
)
