"""`tile races`, under plain GDB."""

import contextlib

import pytest
from race_cases import marked_lines

from harness import CUDA_GDB, Debugger, emulated, line_of, open_dump

SHARED, GLOBAL = "races/shared.cu", "races/global.cu"


@pytest.fixture
def debug():
    with contextlib.ExitStack() as stack:

        def start(source, flags=("--races",)):
            return stack.enter_context(Debugger(emulated(source, *flags), executable="gdb"))

        yield start


def place(debugger):
    focus = debugger.json("focus")
    return focus["tile"], focus["thread"], focus["line"]


def test_it_stops_once_at_the_second_access(debug):
    debugger = debug(SHARED)
    write, read = marked_lines(SHARED)["neighbour"]
    debugger("tile races on")
    debugger(f"break cases.h:{line_of('races/cases.h', 'after')}")
    stop = debugger("run racy neighbour")
    assert "Hazard 1, read-after-write on s[3] in shared memory" in stop
    assert f"thread 3 of tile 0 writes it at shared.cu:{write}" in stop
    assert place(debugger) == ([0, 0, 0], [40, 0, 0], read)
    assert debugger.value("t") == "40"

    assert "Breakpoint 1" in debugger("continue")
    [hazard] = debugger.json("races")["hazards"]
    side = {"tile": [0, 0, 0], "file": "shared.cu"}
    first = {**side, "access": "write", "thread": [3, 0, 0], "line": write}
    second = {**side, "access": "read", "thread": [40, 0, 0], "line": read}
    assert hazard["first"].items() >= first.items() and hazard["second"].items() >= second.items()
    keys = "kind", "space", "variable", "count"
    assert [hazard[key] for key in keys] == ["read-after-write", "shared", "s[3]", 3]

    assert "exited normally" in debugger("continue")
    assert debugger.json("races")["hazards"] == [hazard]
    debugger("delete")
    assert "exited normally" in debugger("run mended neighbour")
    assert debugger.json("races")["hazards"] == []


def test_memory_takes_the_name_on_the_stopped_line(debug):
    debugger = debug(GLOBAL)
    debugger("tile races on")
    assert "write-after-write on out[5] in global memory" in debugger("run racy across_tiles")
    assert debugger.value("out[5]") == "1"  # The second write has not happened.
    assert debugger.json("races")["hazards"][0]["variable"] == "out[5]"
    assert "write-after-write on words[3] in shared" in debugger("run racy two_names")


def test_it_stops_at_a_divergent_barrier_and_an_uninitialised_read(debug):
    debugger = debug(GLOBAL)
    debugger("tile races on")
    assert "divergent-barrier" in debugger("run racy two_barriers")
    assert place(debugger) == ([0, 0, 0], [32, 0, 0], marked_lines(GLOBAL)["two_barriers"][1])
    assert "nothing has written it yet" in debugger("run racy unwritten_shared")
    assert place(debugger)[:2] == ([90, 0, 0], [22, 0, 0])
    assert debugger.json("races")["hazards"][0]["first"] is None


def test_choices_can_change_at_a_stop(debug):
    debugger = debug(SHARED)
    debugger("tile races on --ignore raw")
    assert "write-after-read on s[32]" in debugger("run racy")
    debugger("tile races --ignore war,waw")
    assert "read-after-write on s[3][4]" in debugger("continue")
    debugger("tile races off")
    assert "exited normally" in debugger("continue")
    report = debugger.json("races")
    assert report["ignored"] == ["write-after-read", "write-after-write"]
    assert {hazard["kind"] for hazard in report["hazards"][1:]} == {"read-after-write"}


def test_only_a_write_that_changes_something_stops(debug):
    debugger = debug(GLOBAL)
    debugger("tile races on --ignore same-value")
    assert "exited normally" in debugger("run mended same_value")
    assert "write-after-write" in debugger("run racy same_value")
    assert place(debugger)[1] == [40, 0, 0]
    assert "write-after-write" in debugger("run racy across_tiles")
    assert place(debugger)[0] == [1, 0, 0]


def test_bad_input_changes_nothing(debug):
    debugger = debug(SHARED)
    assert "Give on, off or nothing" in debugger.error("tile races maybe")
    assert '"typo" is no kind of hazard' in debugger.error("tile races on --ignore raw,typo")
    report = debugger.json("races")
    assert (report["stops"], report["ignored"]) == (False, [])


def test_a_plain_build_is_told_how_to_get_the_answer(debug):
    debugger = debug(SHARED, ())
    debugger("break main")
    debugger("run racy neighbour")
    assert "began without the race detector" in debugger.error("tile races on")
    debugger("kill")
    debugger("delete")
    debugger("tile races on")
    assert "read-after-write on s[3]" in debugger("run racy neighbour")


@pytest.mark.skipif(not CUDA_GDB, reason="there is no cuda-gdb")
def test_a_dump_is_told_how_to_get_the_answer():
    with open_dump("split_sync") as debugger:
        assert "`tile set emulate on`" in debugger.error("tile races")
