"""Each inferior has its own flags, freezes, displays and counts."""

import pytest

from harness import Debugger, at, emulated

START = at("ring_sum.cu", "START")


@pytest.fixture
def debugger():
    """The first inferior is stopped in its kernel, and a second one is ready to run."""
    program = emulated("ring_sum.cu")
    with Debugger(program, executable="gdb") as opened:
        opened(f"tile break {START} --tile 0 --thread 0-3")
        opened("run 2 64")
        opened(f"add-inferior -exec {program}")
        yield opened


def run_second(debugger):
    debugger("inferior 2")
    assert "Tile breakpoint 1 matched" in debugger("run 2 64")


def test_killing_one_inferior_leaves_the_marks_of_another(debugger):
    debugger("tile flag --tile 0 --thread 0-7")
    debugger("tile freeze 0")
    before = debugger("tile list")
    assert "frozen" in before and "flagged" in before
    run_second(debugger)
    second = debugger("tile list")
    assert "frozen" not in second and "flagged" not in second
    assert debugger.json("next")["outcome"] == "reached"
    debugger("kill")
    debugger("inferior 1")
    assert debugger("tile list") == before
    assert "are frozen" in debugger.error("tile next --tile 0")


def test_displays_and_the_focus_history_belong_to_an_inferior(debugger):
    debugger("tile display t")
    debugger("tile focus 1")
    run_second(debugger)
    assert debugger.json("display")["displays"] == []
    assert "no earlier focus" in debugger.error("tile focus back")
    debugger("inferior 1")
    assert debugger.json("display")["displays"] == [{"display": 1, "arguments": "t"}]
    assert debugger.json("focus back")["tile"] == [0, 0, 0]


def test_a_tile_breakpoint_is_shared_and_its_count_is_not(debugger):
    def matches():
        return debugger.json("break")["breakpoints"][0]["matches"]

    first = matches()
    debugger("inferior 2")
    assert matches() == 0 < first
    run_second(debugger)
    assert matches() == first
    debugger("kill")
    assert matches() == 0
    debugger("inferior 1")
    assert matches() == first


def test_a_tile_breakpoint_set_in_one_inferior_stops_another(debugger):
    debugger("inferior 2")
    debugger(f"tile break {START} --tile 1 --thread 7")
    debugger("inferior 1")
    assert "Tile breakpoint 2 matched 1 thread: thread 7 of tile 1." in debugger("continue")
