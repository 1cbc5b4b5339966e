"""Loads Tilescope into GDB. `tilescope init gdb` prints the line that sources this file."""


def _load_tilescope() -> None:
    # GDB runs this in the namespace that users' own scripts share, so nothing else is left there.
    import os
    import sys

    folder = os.path.dirname(os.path.realpath(__file__))
    if folder not in sys.path:
        sys.path.insert(0, folder)
    # Importing registers the commands, which is why a second `source` does nothing.
    import tilescope.gdb_commands  # noqa: F401


_load_tilescope()
del _load_tilescope
