tool_sources += files('emulate.c')
