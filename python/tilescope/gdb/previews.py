"""Lends GDB the kernels' symbols until the program starts, and the runtime loads the kernels.

Without them, GDB would take a kernel's line for its launch stub's, and refuse a condition there.
"""

from __future__ import annotations

import contextlib
import os
import re
import subprocess

import gdb

from tilescope.folders import FOLDER

_FIRST_ADDRESS, _SPACING = 0x7E00_0000_0000, 1 << 32

_lent: list[tuple[gdb.Progspace, str]] = []


def _capture(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def _libraries(program: str) -> list[str]:
    command = [os.path.join(FOLDER, "tilescope"), "translate", "--previews", program]
    listing = subprocess.run(command, capture_output=True, check=True).stdout
    return os.fsdecode(listing).split("\0")[:-1]


def lend() -> None:
    here = gdb.current_progspace()
    if gdb.selected_inferior().pid or not here.filename or any(e == here for e, _ in _lent):
        return
    # The runtime meets the same trouble when the program starts, and explains it.
    with contextlib.suppress(OSError, subprocess.SubprocessError, gdb.error):
        for index, library in enumerate(_libraries(here.filename)):
            _capture(f"add-symbol-file {_quoted(library)} -o {_FIRST_ADDRESS + index * _SPACING}")
            _lent.append((here, library))


def _quoted(path: str) -> str:
    return re.sub(r"""([\s\\'"])""", r"\\\1", path)


def take_back() -> None:
    own = [each for each in _lent if each[0] == gdb.current_progspace()]
    if not own:
        return
    # GDB deletes all displays along with any symbols.
    displays = re.findall(r"(?m)^\d+: +y +(.*)", _capture("info display"))
    for each in own:
        _lent.remove(each)
        with contextlib.suppress(gdb.error):  # `file` may have dropped it.
            _capture(f"remove-symbol-file {_quoted(each[1])}")
    for expression in reversed(displays):
        with contextlib.suppress(gdb.error):
            _capture(f"display {expression}")
