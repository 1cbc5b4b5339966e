"""Lends GDB the kernels' symbols until the program starts, and the runtime loads the kernels.

Without them, GDB would take a kernel's line for its launch stub's, and refuse a condition there.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import struct
import subprocess
from pathlib import Path
from typing import Iterator

import gdb

from tilescope.folders import FOLDER

# As include/tilescope/translation_key.h and fatbin_format.h have them.
_RECORD, _FATBIN, _FATBIN_MAGIC = struct.Struct("<16xQQ"), struct.Struct("<I2xHQ"), 0xBA55ED50
# More would keep the prompt waiting.
_MOST_BYTES_TO_TRANSLATE = 1 << 20
_FIRST_ADDRESS, _SPACING = 0x7E00_0000_0000, 1 << 32

_lent: list[tuple[gdb.Progspace, str]] = []


def _capture(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def _section(name: str) -> bytes:
    found = re.search(rf"(\w+)->(\w+) at (\w+): {name} ", _capture("maintenance info sections"))
    if not found:
        return b""
    start, end, offset = (int(each, 16) for each in found.groups())
    with open(gdb.current_progspace().filename, "rb") as program:
        program.seek(offset)
        return program.read(end - start)


def _stored(section: bytes) -> Iterator[bytes]:
    at = 0
    while at + _RECORD.size <= len(section):
        size, has_twin = _RECORD.unpack_from(section, at)
        at += _RECORD.size
        if not has_twin:
            yield section[at : at + size]
        at += size + -size % 8


def _fatbins(section: bytes) -> Iterator[bytes]:
    at = 0
    while at + _FATBIN.size <= len(section):
        magic, header_size, body_size = _FATBIN.unpack_from(section, at)
        size = header_size + body_size if magic == _FATBIN_MAGIC else 0
        if size:
            yield section[at : at + size]
        at += size + -size % 8 or 8


def _cached(inputs: list[bytes], needs_translation: bool) -> Path:
    """In the runtime's cache, which it keeps small."""
    translator = Path(FOLDER, "tilescope")
    build = str(translator.stat().st_mtime_ns).encode()
    name = hashlib.sha256(b"".join([build, *inputs])).hexdigest()[:32]
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    library = Path(base, "tilescope", "kernels", f"symbols-{name}.so")
    if library.exists():
        return library
    for folder in (library.parents[1], library.parent):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    with contextlib.ExitStack() as undo:
        stem = library.with_name(f"draft-{name}-{os.getpid()}")
        drafts = [stem.with_suffix(f".{index}") for index in range(len(inputs) + needs_translation)]
        for draft, contents in zip(drafts, [*inputs, b""]):
            undo.callback(draft.unlink, missing_ok=True)
            draft.write_bytes(contents)
        if needs_translation:
            command = [str(translator), "translate", "--lines", *map(str, drafts)]
            subprocess.run(command, capture_output=True, check=True)
        drafts[-1].replace(library)
    return library


def _libraries() -> list[Path]:
    if stored := _section("tilescope_translations"):
        # Only those with lines have this mark.
        return [_cached([e], False) for e in _stored(stored) if b"tilescope_translated\0" in e]
    whole, linked = _section(r"\.nv_fatbin"), _section("__nv_relfatbin")
    if len(whole) + len(linked) > _MOST_BYTES_TO_TRANSLATE:
        return []
    modules = [*([each] for each in _fatbins(whole)), list(_fatbins(linked))]
    return [_cached(each, True) for each in modules if each]


def lend() -> None:
    here = gdb.current_progspace()
    if gdb.selected_inferior().pid or not here.filename or any(e == here for e, _ in _lent):
        return
    # The runtime meets the same trouble when the program starts, and explains it.
    with contextlib.suppress(OSError, subprocess.SubprocessError, gdb.error):
        for index, library in enumerate(map(str, _libraries())):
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
