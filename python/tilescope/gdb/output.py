"""Hides the text of GDB's commands from the user, and not their events from an editor."""

from __future__ import annotations

import re

import gdb

from tilescope.gdb.parameters import temporarily


def speaks_mi() -> bool:
    with open("/proc/self/cmdline", "rb") as file:
        options = file.read().split(b"\0--args\0")[0]
    return bool(re.search(rb"\0--?(i|ui|inte\w*)[=\0]mi\d?(\0|$)", options))


def run_quietly(command: str) -> None:
    with temporarily("suppress-cli-notifications", True):
        # GDB 18 captures MI's records along with the text.
        gdb.execute(command, to_string=not speaks_mi())
