tool_sources += files(
  'driver.c',
  'file.c',
  'gpu.c',
  'host.c',
  'recovery.c',
  'report.c',
  'sections.c',
  'symbols.c',
  'unpack.c',
)
