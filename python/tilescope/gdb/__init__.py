"""Translates between GDB and cuda-gdb and the C library."""
