sources = files('modules.c')
