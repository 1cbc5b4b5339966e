tool_sources = files(
  'doctor.c',
  'main.c',
  'options.c',
)
subdir('cc')
subdir('dump')
subdir('emulate')
subdir('report')
subdir('run')
subdir('translate')
