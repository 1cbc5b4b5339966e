sources += files(
  'document.c',
  'html.c',
  'origin.c',
)
sources += custom_target(
  output: 'web.c',
  input: files(
    'web/page.html',
    'web/page.css',
    'web/common.js',
    'web/values.js',
    'web/cursor.js',
    'web/picture.js',
    'web/theme.js',
    'web/filters.js',
    'web/triage.js',
    'web/map.js',
    'web/stacks.js',
    'web/source.js',
    'web/tables.js',
    'web/watch.js',
    'web/arrays.js',
    'web/job.js',
    'web/main.js',
  ),
  command: [find_program('python3'), files('embed.py'), '@OUTPUT@', '@INPUT@'],
)
