sources = files('modules.c', 'shared_variables.c')
