emulator_sources += files('arrays.c')
emulator_sources += files('copies.c', 'objects.c')
