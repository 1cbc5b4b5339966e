fs = import('fs')
fs.copyfile('load_gdb.py')
fs.copyfile('load_lldb.py')
subdir('tilescope')
