"""Each way in which code reaches the driver is gated. A catch sees nothing in code that is not."""

import importlib.util
import sys

import pytest

from gpu.gated import Session, position
from gpu.programs import AS_FATBIN, AS_LIBRARY, AS_PTX
from harness import ROOT, compiled

FRAMEWORKS = ROOT / "tests/kernels/frameworks"
CULPRIT = (7, 3000, 9)


def nans_of(session):
    session("tile catch nan")
    stops = [position(stop) for stop in session.stops("run")]
    assert "bad=0" in session.shown
    return stops


def require(module):
    if not importlib.util.find_spec(module):
        pytest.skip(f"{module} is not installed")


def test_the_static_runtime_with_no_line_information_and_then_from_the_cache(tmp_path):
    program = compiled("counted.cu", "bare")
    with Session(program, environment={"XDG_CACHE_HOME": str(tmp_path)}) as session:
        assert nans_of(session) == [CULPRIT]
        cached = {path: path.stat().st_ino for path in tmp_path.rglob("*") if path.is_file()}
        assert [position(stop) for stop in session.stops("run")] == [CULPRIT]
    assert cached == {path: path.stat().st_ino for path in tmp_path.rglob("*") if path.is_file()}
    assert cached


def test_a_library_that_is_opened_later():
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).main()"
    with Session(
        sys.executable, "-c", script, compiled("counted.cu", "bare", AS_LIBRARY)
    ) as session:
        assert nans_of(session) == [CULPRIT]


def test_the_driver_api_with_ptx_and_with_a_fatbin():
    images = [compiled("counted.cu", "bare", flags) for flags in (AS_PTX, AS_FATBIN)]
    with Session(sys.executable, FRAMEWORKS / "late_driver.py", *images) as session:
        assert nans_of(session) == [CULPRIT, (17, 3000, 9)]


@pytest.mark.parametrize("framework", ["cupy", "numba"])
def test_code_that_is_compiled_as_the_program_runs(framework):
    require(framework)
    with Session(sys.executable, FRAMEWORKS / f"late_{framework}.py", timeout=25) as session:
        assert nans_of(session) == [CULPRIT]


def test_triton_in_a_graph():
    require("triton")
    script = FRAMEWORKS / "softmax_graph.py"
    with Session(sys.executable, script, timeout=40) as session:
        session("tile catch nan")
        stop = next(session.stops("run"))
        # One launch comes before the graph's replays.
        assert position(stop)[:2] == (251, 43210)
        assert script.read_text().splitlines()[stop["catch"]["line"] - 1].endswith("FIRST_NAN")
        session("delete")
        assert "NaNs: 512" in session("continue")
