tool_sources += files(
  'cc.c',
  'compile.c',
  'embedding.c',
  'flags.c',
  'options.c',
  'temporary_folder.c',
)
