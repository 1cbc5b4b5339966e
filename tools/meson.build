tool_sources = files(
  'doctor.c',
  'main.c',
)
subdir('cc')
subdir('dump')
subdir('report')
