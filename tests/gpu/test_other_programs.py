"""Libraries, streams, graphs, and kernels that Python starts."""

import importlib.util
import sys

import pytest

from gpu.tour import tour
from harness import ROOT, Debugger, at, compiled


@pytest.mark.parametrize("scenario", ["thrust", "cluster", "streams", "graph"])
def test_a_compiled_program(scenario):
    with Debugger(compiled("libraries.cu"), timeout=90) as debugger:
        debugger(f"break {at('libraries.cu', scenario.upper())}")
        assert "Breakpoint 1" in debugger(f"run {scenario}")
        assert "RESULT no error bad=0" in tour(debugger)


@pytest.mark.parametrize("framework", ["triton", "cupy", "numba", "torch"])
def test_a_kernel_that_python_starts(framework):
    if not importlib.util.find_spec(framework):
        pytest.skip(f"{framework} is not installed")
    script = ROOT / f"tests/kernels/frameworks/with_{framework}.py"
    with Debugger("--args", sys.executable, script, timeout=120) as debugger:
        debugger("set cuda break_on_launch application")
        debugger("run")
        debugger("set cuda break_on_launch none")
        assert "RESULT bad=0" in tour(debugger)
