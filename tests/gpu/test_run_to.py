import time

import pytest

from harness import Terminal, at, compiled


def ring(mark):
    return at("ring_sum.cu", mark)


def travel(mark):
    return at("travel.cu", mark)


def outcome(report):
    return report["outcome"], report["arrived"], report["exited"], report["elsewhere"]


def places(debugger, tiles):
    return debugger.json(f"watch --tile {tiles} --group $pc --summary --thread 0-127:32 1")[
        "groups"
    ]


def test_one_tile_crosses_barriers_loops_and_calls(start):
    debugger = start("ring_sum.cu", ring("START"), "8 128")
    debugger("tile focus 3 --thread 40")
    others = places(debugger, "0-2 --tile 4-7")
    debugger("display t")
    debugger("tile display gid")
    shown = debugger(f"tile run-to {ring('LOOP')}")
    assert "Tile 3 reached ring_sum.cu:16: 128 threads arrived." in shown
    assert "1: t = 40" in shown and shown.count("128 threads in tile 3") == 1
    assert debugger.value("a") == "212"
    assert debugger.column("s[t]") == [(384 + t) / 2 for t in range(128)]
    assert outcome(debugger.json(f"run-to {ring('LOOP')}")) == ("reached", 128, 0, 0)
    assert set(debugger.column("i")) == {0}

    assert outcome(debugger.json(f"run-to {ring('HELPER')}")) == ("partial", 64, 0, 64)
    assert "helper" in debugger("bt 1")
    debugger(f"list {ring('STORE')}")
    assert outcome(debugger.json("run-to")) == ("reached", 128, 0, 0)
    assert debugger.json("focus")["line"] == 23
    assert places(debugger, "0-2 --tile 4-7") == others
    debugger("next")
    assert debugger.json("focus")["line"] == 24
    assert "bad=0" in debugger("continue")


def test_an_exiting_tile_lets_no_queued_tile_run(start):
    debugger = start("ring_sum.cu", ring("START"))
    debugger("tile focus 3")
    assert debugger.json(f"run-to {ring('LAST')}")["outcome"] == "exited"
    assert debugger.value("done[0]") == "1"
    assert "has exited" in debugger.error("tile focus 3")
    assert "not resident" in debugger.error("tile focus 1500")
    assert "bad=0" in debugger("continue")


def test_breakpoints_on_the_way(start):
    debugger = start("ring_sum.cu", ring("START"), "4 64")
    debugger(f"break {ring('LOOP')} if i == 2 && t == 33")
    report = debugger.json(f"run-to {ring('STORE')}")
    assert (report["outcome"], report["breakpoint"]) == ("breakpoint", 2)
    assert (debugger.value("i"), debugger.value("t")) == ("2", "33")
    assert debugger.json(f"run-to {ring('STORE')}")["outcome"] == "reached"
    assert " y " in debugger("info breakpoints")


def test_lines_with_several_addresses_and_threads_that_exit(start):
    debugger = start("travel.cu", travel("BRANCHES_START"), "branches")
    for tile, mark in enumerate(["INLINED", "TEMPLATE", "BRANCHES_STORE"]):
        report = debugger.json(f"run-to --tile {tile} {travel(mark)}")
        assert outcome(report) == ("partial", 96, 32, 0)
    assert outcome(debugger.json(f"run-to --tile 3 {travel('ODD_ARM')}"))[:3] == ("partial", 48, 32)
    assert "no GPU code" in debugger.error("tile run-to main")
    assert "No line" in debugger.error("tile run-to travel.cu:9999")
    assert "RESULT no error" in debugger("continue")


@pytest.mark.parametrize("build", ["debug", "lineinfo"])
def test_a_tile_that_waits_for_another_makes_no_progress(start, build):
    debugger = start("travel.cu", "handoff", "handoff", build)
    report = debugger.json(f"run-to --tile 0 --timeout 0.5 {travel('HANDOFF_DONE')}")
    assert outcome(report) == ("no-progress", 0, 0, 64)
    assert travel("HANDOFF_SPIN") in report["explanation"]
    for tile in (1, 0):
        assert (
            debugger.json(f"run-to --tile {tile} {travel('HANDOFF_DONE')}")["outcome"] == "reached"
        )


def test_a_long_loop_is_not_taken_for_a_wait(start):
    debugger = start("travel.cu", travel("GRIND_START"), "grind 1000000")
    assert debugger.json(f"run-to {travel('GRIND_DONE')}")["outcome"] == "reached"


def test_tiles_of_a_cluster_run_together(start):
    debugger = start("travel.cu", travel("PAIRED_START"), "paired")
    for tile, also_moved in [(0, [[1, 0, 0]]), (1, [])]:
        report = debugger.json(f"run-to --tile {tile} {travel('PAIRED_DONE')}")
        assert (report["outcome"], report["also_moved"]) == ("reached", also_moved)


def test_a_fault_on_the_way(start):
    debugger = start("travel.cu", travel("STRAY_START"), "stray")
    assert debugger.json(f"run-to --tile 1 {travel('STRAY_DONE')}")["outcome"] == "fault"
    assert "fault" in debugger.error(f"tile run-to --tile 0 {travel('STRAY_DONE')}")


def test_ctrl_c_ends_a_run(tmp_path):
    commands = [f"break {travel('HANDOFF_START')}", "run handoff", "delete"]
    with Terminal(tmp_path, *commands, arguments=[compiled("travel.cu")]) as terminal:
        terminal.enter(
            f"tile run-to --tile 0 --timeout 30 {travel('HANDOFF_DONE')}", r"travel.cu:\d+"
        )
        time.sleep(1)
        terminal.keys("C-c")
        terminal.wait_for(r"(?s)was interrupted.*\(cuda-gdb\)$", 5)
        assert "RESULT no error" in terminal.enter("continue")
