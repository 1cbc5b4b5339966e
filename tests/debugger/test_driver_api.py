"""What the CUDA target assumes of the debugger API, against each cuda-gdb that is installed."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import CUDA_GDB, ROOT, open_dump, with_driver_version

DEBUGGERS = list(filter(None, [CUDA_GDB, *map(os.getenv, ["CUDA_GDB_12_9", "CUDA_GDB_13_2"])]))
PLACES = ["targets/*/include", "extras/Debugger/include", "include"]


def headers():
    prefixes = [Path(debugger).resolve().parent.parent for debugger in DEBUGGERS]
    found = [h for p in prefixes for place in PLACES for h in p.glob(f"{place}/cudadebugger.h")]
    found += map(Path, filter(None, os.environ.get("CUDA_DEBUGGER_HEADERS", "").split(":")))
    skipped = pytest.param(None, marks=pytest.mark.skip(reason="there is no cudadebugger.h"))
    return sorted(set(found)) or [skipped]


@pytest.mark.parametrize("header", headers(), ids=str)
def test_declarations(header):
    flags = ["-fsyntax-only", "-I.", "-Icommon", "-Iplugin", "-Iinclude", "-isystem", header.parent]
    sources = ["tests/debugger/driver_api.c", "tests/debugger/dump_format.c"]
    subprocess.run(["cc", *flags, *sources], cwd=ROOT, check=True)


@pytest.mark.parametrize("header", headers(), ids=str)
def test_every_exception_has_a_name(header):
    theirs = re.findall(r"CUDBG_EXCEPTION_(\w+) *= *(\d+),", header.read_text(errors="replace"))
    source = (ROOT / "plugin/targets/cuda/faults.c").read_text()
    named = {int(n) for n in re.findall(r"(?:\[|[A-Z] = )(\d+)", source)}
    retired = {15, 16}
    assert len(theirs) > 15 and {int(n) for _, n in theirs} - retired <= {0, *named}


def test_an_older_driver_is_asked_nothing_that_it_lacks(dump):
    """cuda-gdb notes the driver's version, so writing there stands in for an older one."""
    session = dump("values")
    # cuda-gdb must have read all that it needs before it is misled.
    session("info cuda threads")
    session("info cuda lanes")
    older = "result = version[:]\nversion[:] = [12, 8, 152]"
    major, _, revision = with_driver_version(session, older)
    assert major >= 12 and 154 <= revision < 1000
    assert session.column("threadIdx.x --thread 0-3") == [0, 1, 2, 3]
    assert "unknown" in session.error("tile registers")


def test_the_log_has_each_call_with_its_arguments_and_answers():
    with open_dump("missing_warps") as debugger:
        assert "driver >" not in debugger("tile threads")
        debugger("tile set debug on")
        log = debugger("tile threads")
    assert re.search(r"\] driver > sm_count 0\n\[tilescope [\d.]+\] driver < 0 132\n", log)
    assert log.count("] driver > ") == log.count("] driver < ")
