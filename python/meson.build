fs = import('fs')
fs.copyfile('load_gdb.py')
subdir('tilescope')
