"""Source locations, as the addresses of their code."""

from __future__ import annotations

import re

import gdb


def _capture(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def _first_listed() -> int:
    try:
        return int(re.findall(r"(?m)^\d+", _capture("list -"))[-1]) + 1
    except gdb.error:  # Nothing comes before the file's start.
        return 1


def cursor() -> str:
    """The line that the last listing was about: its only line, or the one that it centred on."""
    listed = re.match(
        r'Line (?:number )?(\d+) (?:of|is out of range for) "(.*?)"', _capture("info line")
    )
    if not listed:
        raise ValueError("No line has been listed. Give a location, or use `list LINE` first.")
    # That line is the listing's first in older versions of GDB, and its last in GDB 18.
    line, file, following = int(listed[1]), listed[2], gdb.decode_line()[1][0].line
    first, last = (_first_listed(), following - 1) if following > line else (line, line)
    # Asking moved the cursor. GDB refuses a range with one end in the host's code and one not.
    _capture(f"with listsize {last - first + 1} -- list '{file}':{first},")
    centre = first + (gdb.parameter("listsize") or 0) // 2
    if first < last and (first == 1 or centre > last):
        raise ValueError(
            f"Lines {first}-{last} were listed last. Give one of them as the location."
        )
    return f"'{file}':{last if first == last else centre}"


def addresses(location: str) -> list[int]:
    # This raises a proper error, where a breakpoint would only become pending.
    unparsed, _ = gdb.decode_line(location)
    if unparsed:
        raise ValueError(f'"{unparsed}" is not part of a location. Remove it.')
    probe = gdb.Breakpoint(location, internal=True)
    try:
        if probe.pending:
            raise ValueError(f"There is no code at {location}. Choose another line.")
        return [place.address for place in probe.locations]
    finally:
        probe.delete()
