"""Functions, files and frames, under the names that GDB gives them."""

from __future__ import annotations

import functools
import os
import re
from typing import Optional, Tuple

import lldb

from tilescope.lldb import session

Frame = Tuple[Optional[str], Optional[str], int, int, int]

_OPERATOR = re.compile(r"\boperator\b ?(\(\)|[^\w\s(]+(?=[ (]|$)|[^(]*)")
_LAMBDA = re.compile(r"'lambda(\d*)'(\((?:[^()]|\([^()]*\))*\))")

_full_paths: dict[str, str] = {}


def _top_level(name: str) -> str:
    """The name with all that is inside brackets, and an operator's symbol, blanked out."""
    letters, depth = [], 0
    for letter in _OPERATOR.sub(lambda found: "_" * len(found[0]), name):
        depth -= letter in ")>}]"
        letters.append("_" if depth else letter)
        depth += letter in "(<{["
    return "".join(letters)


@functools.lru_cache(maxsize=4096)
def plain_name(signature: str | None) -> str | None:
    """Without its return type and parameters."""
    if not signature:
        return None
    signature = _LAMBDA.sub(
        lambda found: f"{{lambda{found[2]}#{int(found[1] or -1) + 2}}}", signature
    )
    outline = _top_level(signature)
    end = len(re.sub(r"\(_*\)[ \w&]*$", "", outline))
    start = re.sub(r" (const|volatile)\b", lambda found: "_" * len(found[0]), outline[:end])
    return re.sub(r"^::", "", signature[start.rfind(" ") + 1 : end]) or signature


def _strings(module: lldb.SBModule, section: str) -> bytes:
    data = module.FindSection(section).GetSectionData()
    size = data.GetByteSize()
    return b"\0" + bytes(data.ReadRawData(lldb.SBError(), 0, size) if size else b"")


class _Unit:
    """LLDB joins each file's name to the compiler's folder, and does not tell them apart again."""

    def __init__(self, context: lldb.SBSymbolContext) -> None:
        sections = (".debug_line_str", ".debug_str")
        self._strings = [_strings(context.GetModule(), each) for each in sections]
        self._path = path_of(context.GetCompileUnit().GetFileSpec())
        self._name = self._recorded(self._path) or self._path

    def _recorded(self, path: str) -> str | None:
        parts = path.split("/")
        for tail in ("/".join(parts[first:]) for first in range(len(parts))):
            pattern = re.compile(rb"\0((?:\.\.?/)*" + re.escape(os.fsencode(tail)) + rb")\0")
            for strings in self._strings:
                if found := pattern.search(strings):
                    return os.fsdecode(found[1])
        return None

    def name_of(self, path: str) -> str:
        if path == self._path:
            return self._name
        folder, name = os.path.split(path)
        return os.path.join(self._recorded(folder) or folder, name)


_file_names: dict[tuple[str, str, str], str] = {}


def path_of(file: lldb.SBFileSpec) -> str:
    return os.path.join(file.GetDirectory() or "", file.GetFilename() or "")


def _file_name(context: lldb.SBSymbolContext, file: lldb.SBFileSpec) -> str | None:
    path, unit = path_of(file), path_of(context.GetCompileUnit().GetFileSpec())
    if not path:
        return None
    key = context.GetModule().GetUUIDString(), unit, path
    if key not in _file_names:
        _file_names[key] = _Unit(context).name_of(path)
    _full_paths[_file_names[key]] = path
    return _file_names[key]


def source_path(file: str) -> str:
    """The file may also be the end of a path, as in a location."""
    if file in _full_paths:
        return _full_paths[file]
    for context in session.target().FindCompileUnits(lldb.SBFileSpec(file, False)):
        return path_of(context.GetCompileUnit().GetFileSpec())
    return file


def frame_of(frame: lldb.SBFrame, depth: int) -> Frame:
    context, line = frame.GetSymbolContext(lldb.eSymbolContextEverything), frame.GetLineEntry()
    file = _file_name(context, line.GetFileSpec())
    return plain_name(frame.GetFunctionName()), file, line.GetLine(), frame.GetPC(), depth


def frames_at(pc: int) -> list[Frame]:
    context = (
        session.target().ResolveLoadAddress(pc).GetSymbolContext(lldb.eSymbolContextEverything)
    )
    file, line = context.GetLineEntry().GetFileSpec(), context.GetLineEntry().GetLine()
    frames: list[Frame] = []
    block = context.GetBlock().GetContainingInlinedBlock()
    while block.IsValid():
        frames.append((plain_name(block.GetInlinedName()), _file_name(context, file), line, pc, 0))
        file, line = block.GetInlinedCallSiteFile(), block.GetInlinedCallSiteLine()
        block = block.GetParent().GetContainingInlinedBlock()
    name = context.GetFunction().GetName() or context.GetSymbol().GetName()
    return [*frames, (plain_name(name), _file_name(context, file), line, pc, 0)]


def demangle(symbol: str) -> str:
    result = session.attempt(f"language cplusplus demangle {symbol}")
    return str(result.GetOutput()).split(" ---> ")[-1].strip() if result.Succeeded() else symbol
