emulator_sources += files(
  'cache.c',
  'elf_files.c',
  'entry_points.S',
  'forwarding.c',
  'modules.c',
  'registration.c',
  'takeover.c',
  'translations.c',
)
