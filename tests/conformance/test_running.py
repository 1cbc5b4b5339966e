"""Tiles move, and stand still, alike on every target and under every debugger."""

import functools
import json

from harness import at, line_of

portable = functools.partial(at, "portable.cu")
ring = functools.partial(at, "ring_sum.cu")


def outcome(report):
    return report["outcome"], report["arrived"], report["exited"], report["elsewhere"]


def lines(debugger, selectors=""):
    return {row["line"] for row in debugger.json(f"threads {selectors}")["rows"]}


def test_focus_run_to_watch_and_freeze(start):
    debugger = start("ring_sum.cu", ring("START"), "8 128")
    debugger("tile focus 3 --thread 40")
    others = debugger.column("--tile 0-2 --tile 4-7 $pc")
    debugger("tile display gid")
    shown = debugger(f"tile run-to {ring('LOOP')}")
    assert "Tile 3 reached ring_sum.cu:16: 128 threads arrived." in shown
    assert shown.count("128 threads in tile 3") == 1
    assert debugger.column("--tile 0-2 --tile 4-7 $pc") == others
    assert debugger.value("a") == "212" and "work" in debugger("bt")
    before = debugger.json("watch gid, a, sum, s[t], $pc")["rows"]
    assert [row["values"][:4] for row in before] == [[g, g / 2, 0, g / 2] for g in range(384, 512)]

    debugger("tile freeze")
    assert "frozen" in debugger.error("tile next")
    assert "Only frozen work is left" in debugger.resume()
    assert debugger.json("watch --tile 3 gid, a, sum, s[t], $pc")["rows"] == before
    assert debugger.column("--tile 3 --thread 0 done[0]") == [7]
    assert "has exited" in debugger.error("tile focus 2")
    debugger("tile thaw all")
    assert "bad=0" in debugger.resume()


def test_stock_commands_follow_the_focus(start):
    debugger = start("ring_sum.cu", ring("START"), "3 96")
    debugger(f"tile run-to --tile 2 {ring('LOOP')}")
    debugger("tile focus 2 --thread 41")
    for line in (17, 15, 16):
        debugger("next")
        focus = debugger.json("focus")
        assert (focus["tile"][0], focus["thread"][0], focus["line"]) == (2, 41, line)
    assert (debugger.value("gid"), debugger.value("i")) == ("233", "1")
    assert "bad=0" in debugger.resume()


def test_steps_of_a_whole_tile(start):
    debugger = start("ring_sum.cu", ring("START"), "2 96")
    debugger(f"tile run-to --tile 1 {ring('START')}")
    for line in (12, 13, 14, 15, 16, 17, 15):
        assert outcome(debugger.json("next")) == ("reached", 96, 0, 0)
        assert lines(debugger, "--tile 1") == {line}
    for i in (1, 2):
        assert debugger.json("barrier")["outcome"] == "reached"
        assert lines(debugger, "--tile 1") == {17} and set(debugger.column("i")) == {i}
    assert outcome(debugger.json(f"run-to {ring('ODD')}")) == ("partial", 48, 0, 48)
    assert debugger.json("step")["arrived"] == 48
    assert (debugger.json("focus")["function"], debugger.json("focus")["line"]) == ("helper", 4)
    assert outcome(debugger.json(f"run-to {ring('STORE')}")) == ("reached", 96, 0, 0)
    assert debugger.json(f"run-to {ring('START')}")["outcome"] == "exited"
    assert "bad=0" in debugger.resume()


def test_outcomes_of_a_run(start):
    debugger = start("portable.cu", portable("UNEVEN_START"), "uneven")
    report = debugger.json(f"run-to --tile 0 {portable('UNEVEN_STORE')}")
    assert outcome(report) == ("partial", 96, 32, 0)
    report = debugger.json(f"run-to --tile 1 {portable('UNEVEN_ODD')}")
    assert outcome(report) == ("partial", 48, 32, 48)
    debugger.break_at(portable("UNEVEN_ODD"), "t == 33")
    report = debugger.json(f"run-to --tile 2 {portable('UNEVEN_STORE')}")
    assert (report["outcome"], report["breakpoint"]) == ("breakpoint", 2)
    assert debugger.value("t") == "33"
    assert "no GPU code" in debugger.error("tile run-to main")
    debugger.delete_breakpoints()
    assert "RESULT no error, sum 157680" in debugger.resume()


def test_a_tile_that_waits_for_another(start):
    debugger = start("portable.cu", portable("RELAY_START"), "relay")
    report = debugger.json(f"run-to --tile 0 --timeout 0.3 {portable('RELAY_DONE')}")
    assert outcome(report) == ("no-progress", 0, 0, 64)
    [finding] = debugger.json("triage --tile 0")["findings"]
    assert finding["kind"] == "polling-loop"
    assert finding["line"] == line_of("portable.cu", "RELAY_SPIN")
    for tile in (1, 0):
        report = debugger.json(f"run-to --tile {tile} {portable('RELAY_DONE')}")
        assert report["outcome"] == "reached"
    assert "sum 3" in debugger.resume()


def test_a_fault_names_its_tile_and_line(start):
    debugger = start("portable.cu", portable("WILD_START"), "wild")
    assert debugger.json(f"run-to --tile 1 {portable('WILD_DONE')}")["outcome"] == "fault"
    [finding] = debugger.json("triage")["findings"]
    assert (finding["kind"], finding["tile"]) == ("fault", [1, 0, 0])
    assert finding["frames"][0]["line"] == line_of("portable.cu", "WILD_STORE")


def test_tile_breakpoints_and_traces(load, tmp_path):
    debugger = load("ring_sum.cu")
    debugger(f'tile break {ring("LOOP")} --tile 2 --thread 40 --where "i == 3"')
    debugger(f"tile break {ring('STORE')} --tile 99")
    debugger(f'tile trace --jsonl {tmp_path}/t {ring("HELPER")} "%g", v --tile 1')
    assert "thread 40 of tile 2" in debugger.run("3 70")
    assert (debugger.value("gid"), debugger.value("i")) == ("180", "3")
    shown = debugger.resume()
    assert "bad=0" in shown and "was never hit" in shown
    records = [json.loads(line) for line in (tmp_path / "t").read_text().splitlines()]
    assert sorted(each["thread"][0] for each in records) == list(range(1, 70, 2))


def test_host_and_device_in_one_run(start):
    debugger = start("portable.cu", portable("LAUNCH"), "mixed")
    report = debugger.json("enter")
    assert (report["function"], report["line"]) == ("mixed", line_of("portable.cu", "MIXED_START"))
    debugger("tile focus host")
    assert debugger.json("focus")["tile"] is None and "main" in debugger("bt")
    debugger.break_at(portable("AFTER_LAUNCH"))
    debugger.resume()
    assert debugger.value("host[0]") == "332"


def test_a_launch_that_fails(start):
    debugger = start("portable.cu", portable("REFUSED"), "refused")
    assert "cudaErrorInvalid" in debugger.error("tile enter")
