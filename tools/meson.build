tool_sources = files(
  'doctor.c',
  'main.c',
  'options.c',
  'usage.c',
)
subdir('cc')
subdir('dump')
subdir('emulate')
subdir('report')
subdir('run')
subdir('translate')
