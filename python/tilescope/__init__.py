"""Glue between a debugger and Tilescope's C core."""
