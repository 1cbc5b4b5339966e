tool_sources += files('emulate.c', 'findings.c', 'options.c', 'outputs.c', 'records.c', 'sarif.c', 'source.c')
