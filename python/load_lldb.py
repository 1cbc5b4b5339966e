"""Loads Tilescope into LLDB. `tilescope init lldb` prints the line that imports this file."""

from __future__ import annotations

import os
import sys


def __lldb_init_module(debugger: object, namespace: dict[str, object]) -> None:
    folder = os.path.dirname(os.path.realpath(__file__))
    if folder not in sys.path:
        sys.path.insert(0, folder)
    import tilescope.lldb.commands

    namespace["tilescope"] = tilescope  # LLDB looks up its callbacks by name, from there.
    tilescope.lldb.commands.register(debugger)
