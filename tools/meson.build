tool_sources = files(
  'doctor.c',
  'main.c',
)
subdir('cc')
subdir('report')
