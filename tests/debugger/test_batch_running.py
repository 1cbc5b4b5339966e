"""Scripts that move a program, on the emulator."""

import pytest

from harness import Debugger, at, emulated


def ring(mark):
    return at("ring_sum.cu", mark)


@pytest.fixture
def stopped():
    with Debugger(emulated("ring_sum.cu"), executable="gdb") as debugger:
        debugger(f"break {ring('START')}")
        debugger("run 4 64")
        debugger("delete")
        yield debugger


def results(debugger):
    names = ("outcome", "arrived", "exited", "elsewhere")
    return [debugger.value(f"$tile_{name}") for name in names]


def test_a_run_sets_the_results_and_an_error_clears_them(stopped):
    stopped(f"tile run-to {ring('LOOP')}")
    assert results(stopped) == ['"reached"', "64", "0", "0"]
    stopped.error("tile run-to --nonsense")
    assert results(stopped) == ["void"] * 4
    assert stopped.value(f'$tile("run-to {ring("ODD")}")') == '"partial"'
    assert results(stopped)[:2] == ['"partial"', "32"]


def test_apply_can_change_variables(stopped):
    stopped(f"tile run-to {ring('LOOP')}")
    assert "(no output)" in stopped("tile apply --thread 3-4 set var sum = 100 + t")
    assert stopped.column("--thread 2-5 sum") == [0, 103, 104, 0]
    assert "may-call-functions" in stopped.error("tile apply --thread 0 print helper(1)")


def test_apply_owns_up_when_a_command_moves_the_program(stopped):
    stopped(f"tile run-to {ring('LOOP')}")
    stopped("tile focus --thread 9")
    stopped("define tilewise\ntile next\nend")
    assert "cannot run inside another tile command" in stopped.error("tile apply tilewise")
    stopped("define onward\nstepi\nend")
    assert "moved the program in thread 0 of tile 0" in stopped.error("tile apply onward")
    assert stopped.json("focus")["thread"] == [9, 0, 0]


def test_apply_returns_to_the_host(stopped):
    stopped("tile focus host")
    before = stopped("bt")
    assert "(64): 0\n" in stopped("tile apply --tile 0 print blockIdx.x")
    assert stopped("bt") == before and stopped.json("focus")["tile"] is None
