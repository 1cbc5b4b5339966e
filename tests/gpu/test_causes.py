"""Triage of live hangs and faults. tests/debugger has the same for dumps."""

import contextlib
import functools
import importlib.util
import re
import signal
import sys
import time

import pytest

from harness import ROOT, Debugger, architecture, compiled, line_of

GATHER = ROOT / "tests/kernels/frameworks/gather.py"
causes = functools.partial(line_of, "causes.cu")
needs_triton = pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="no Triton")


@contextlib.contextmanager
def hanging(source, build, argument):
    if int(architecture().removeprefix("sm_").rstrip("a")) != 90:
        pytest.skip("an mbarrier's counts are read only on sm_90")
    with Debugger(compiled(source, build)) as debugger:
        debugger.send(f"run {argument}")
        debugger.read("LAUNCHED")
        time.sleep(0.5)
        debugger.process.send_signal(signal.SIGINT)
        debugger.read()
        yield debugger


@pytest.mark.parametrize(
    ("bug", "line", "variable", "arrived", "pending_bytes"),
    [(1, 46, "s.full[2]", 1, 512), (2, 35, "s.empty[2]", 7, 0), (3, 35, "s.empty[0]", 0, 0)],
)
def test_a_stuck_pipeline(bug, line, variable, arrived, pending_bytes):
    with hanging("pipeline.cu", "lineinfo", bug) as debugger:
        cause, _, peer, _ = debugger.json("triage")["findings"]
    state = [cause["mbarrier"][key] for key in ("variable", "arrived", "pending_bytes")]
    assert (cause["tiles"], cause["line"], state) == ("5", line, [variable, arrived, pending_bytes])
    assert (peer["kind"], peer["tiles"], peer["line"]) == ("cluster-wait", "4", 58)


@pytest.mark.parametrize("build", ["debug", "lineinfo"])
@pytest.mark.parametrize(
    ("scenario", "mark", "counts"),
    [
        ("ring", "WAIT_DRAINED", [32, 0, 0]),
        ("leaves", "WAIT_ONCE", [64, 32, 0]),
        ("library_copy", "WAIT_COPY", [64, 64, 16]),
    ],
)
def test_what_an_mbarrier_lacks(build, scenario, mark, counts):
    with hanging("causes.cu", build, scenario) as debugger:
        cause = debugger.json("triage")["findings"][0]
    assert cause["line"] == causes(mark)
    # A -G loop works its mbarrier's address out in each round, so the stop may come too early.
    if build == "debug" and cause["mbarrier"]["address"] is None:
        assert "no register says which" in cause["message"]
        return
    assert cause["role"] == "cause"
    assert [cause["mbarrier"][key] for key in ("expected", "arrived", "pending_bytes")] == counts


def fault_of(*arguments, scenario=""):
    with Debugger(*arguments, timeout=120) as debugger:
        debugger(f"run {scenario}")
        return debugger.json("triage")["findings"]


@pytest.mark.parametrize("build", ["debug", "lineinfo"])
def test_a_failed_assert(build):
    (fault,) = fault_of(compiled("causes.cu", build), scenario="asserts")
    assert fault["assertion"]["text"] == 'row < rows && "too few rows"'
    assert (fault["line"], fault["thread"]) == (causes("ASSERT"), [63, 0, 0])


def test_a_bad_row_in_every_tile_is_one_finding():
    faults = fault_of(compiled("causes.cu", "lineinfo"), scenario="gather")
    assert [(each["line"], each["space"]) for each in faults] == [(causes("GATHER"), "global")]
    assert faults[0]["address"] and faults[0]["warps"] > 1


def test_an_atomic_of_one_thread():
    (fault,) = fault_of(compiled("causes.cu", "lineinfo"), scenario="counts")
    assert (fault["line"], fault["thread"]) == (causes("COUNT"), [3, 0, 0])


@needs_triton
def test_a_bad_index_in_triton():
    (fault,) = fault_of(sys.executable, scenario=f"{GATHER} fault")
    assert GATHER.read_text().splitlines()[fault["line"] - 1].endswith("# GATHER")
    assert fault["tile"] == [41, 0, 0] and fault["address"]


@needs_triton
def test_tritons_variables_are_those_of_info_locals(tmp_path):
    environment = {"LLVM_EXTRACT_DI_LOCAL_VARIABLES": "1", "TRITON_CACHE_DIR": str(tmp_path)}
    with Debugger(sys.executable, timeout=120, environment=environment) as debugger:
        debugger(f"run {GATHER} fault")
        debugger(debugger.json("triage")["findings"][0]["next"])
        names = set(re.findall(r"(?m)^(\w+) = ", debugger("info locals")))
        shown = debugger.json("locals")["expressions"]
    assert "token" in names and names <= {each.partition("$")[0] for each in shown}
