configure_file(input: 'load_gdb.py', output: 'load_gdb.py', copy: true)
subdir('tilescope')
