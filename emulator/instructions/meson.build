emulator_sources += files('decoding.c')
foreach family : ['arithmetic', 'cooperation', 'matrices', 'services', 'textures']
  subdir(family)
endforeach
