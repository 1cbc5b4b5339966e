"""Triage of loops on a GPU. An endless kernel is stopped at a breakpoint, and never continued."""

import pytest

from harness import Debugger, at, compiled, line_of


def findings(debugger):
    return [(each["kind"], each["line"]) for each in debugger.json("triage")["findings"]]


@pytest.mark.parametrize(
    ("mark", "kernel"), [("FORGOTTEN", "forgotten_step"), ("WITH_BARRIER", "with_barrier")]
)
def test_a_loop_whose_exit_test_nothing_changes(start, mark, kernel):
    debugger = start("loops.cu", at("loops.cu", f"{mark}_BODY"), f"endless_{kernel}")
    assert findings(debugger) == [("endless-loop", line_of("loops.cu", mark))]
    debugger("kill")


def test_a_counted_loop_over_volatile_memory_does_not_poll(start):
    debugger = start("loops.cu", at("loops.cu", "VOLATILE_SUM"), "finite_volatile_sum")
    assert findings(debugger) == []


def test_tiles_that_have_exited_are_not_waiting_for_room():
    with Debugger(compiled("loops.cu")) as debugger:
        debugger.send("run last_tile_left")
        debugger.read(until="LAUNCHED")
        debugger.interrupted("", 0.5)
        assert [kind for kind, _ in findings(debugger)] == ["polling-loop"]
        debugger("kill")
