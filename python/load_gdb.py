# Loads Tilescope into GDB. `tilescope init gdb` prints the line that sources this file.
#
# A GDB with no Python reads the file as its own commands. To it, the backslash makes the opening
# quotes part of this comment, and `if 0` skips the rest of the file. \
"""
echo Tilescope needs Python, which this debugger lacks: install conda-forge's \
cuda-gdb=13.2.20=py312*, or give the CUDA toolkit's cuda-gdb a Python with its shared library.\n
if 0
python
"""


def _load_tilescope() -> None:
    # GDB runs this in the namespace that users' own scripts share, so nothing else is left there.
    import os
    import sys

    folder = os.path.dirname(os.path.realpath(__file__))
    if folder not in sys.path:
        sys.path.insert(0, folder)
    # Importing registers the commands, which is why a second `source` does nothing.
    import tilescope.gdb.commands  # noqa: F401


_load_tilescope()
del _load_tilescope
