"""Translates between LLDB and the C library."""
