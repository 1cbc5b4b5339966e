tool_sources = files(
  'doctor.c',
  'main.c',
  'options.c',
)
subdir('cc')
subdir('dump')
subdir('report')
subdir('run')
