emulator_sources += files('arrays.c')
library_sources += files('copies.c', 'objects.c')
