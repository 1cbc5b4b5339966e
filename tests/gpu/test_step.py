import functools

import pytest

from harness import at, line_of

ring = functools.partial(at, "ring_sum.cu")
launches = functools.partial(at, "launches.cu")


def lines(debugger, tile=""):
    rows = debugger.json(f"threads {tile}")["rows"]
    return {
        line: sum(r["count"] for r in rows if r["line"] == line)
        for line in {r["line"] for r in rows}
    }


def test_next_moves_one_tile_line_by_line(start):
    debugger = start("ring_sum.cu", ring("START"), "2 96")
    debugger("tile focus 1")
    debugger("tile display t")
    for line in (12, 13, 14, 15, 16, 17, 15):
        assert "96 threads in tile 1" in debugger("tile next")
        assert lines(debugger) == {11: 96, line: 96}
    debugger("tile run-to 19")
    visited = []
    while visited[-1:] != [{24: 96}]:
        debugger("tile next")
        visited.append(lines(debugger, "--tile 1"))
        assert len(visited) < 6 and 5 not in visited[-1], visited
    assert "bad=0" in debugger("continue")


def test_step_enters_and_leaves_a_call(start):
    debugger = start("ring_sum.cu", ring("START"), "1 64")
    debugger(f"tile run-to {ring('ODD')}")
    assert debugger.json("step")["arrived"] == 32
    assert debugger.json("focus")["line"] == 4
    assert debugger.json("stacks")["roots"][0]["children"][0]["count"] == 32
    for _ in range(2):
        debugger("tile next")
    assert debugger.json("focus")["function"] == "work"


def test_barrier_goes_from_one_to_the_next(start):
    debugger = start("ring_sum.cu", ring("START"), "2 96")
    for line, i in ((13, None), (17, 0), (17, 1)):
        assert debugger.json("barrier --tile 0")["outcome"] == "reached"
        assert lines(debugger) == {11: 96, line: 96}
        assert i is None or set(debugger.column("i")) == {i}
    debugger(f"tile run-to {ring('STORE')}")
    assert "No barrier lies ahead" in debugger.error("tile barrier")
    assert "bad=0" in debugger("continue")


def test_stepping_optimised_code(start):
    debugger = start("ring_sum.cu", "work", "2 64", "lineinfo")
    for command in ("next", "step", "barrier", "next"):
        assert debugger.json(command)["outcome"] == "reached"
    assert debugger.json("triage")["findings"] == []
    assert "bad=0" in debugger("continue")


def test_enter_every_kind_of_launch(start):
    debugger = start("launches.cu", launches("NO_LAUNCH"))
    assert "no kernel has begun" in debugger.error("tile enter")
    for value, following in enumerate(["BY_CALL", "BY_WRAPPER", "TOO_LARGE"], 1):
        report = debugger.json("enter")
        assert (report["function"], report["line"]) == (
            "fill",
            line_of("launches.cu", "FILL_START"),
        )
        assert debugger.value("value") == str(value)
        debugger("tile focus host")
        assert "main" in debugger("bt")
        debugger(f"tbreak {launches(following)}")
        assert following in debugger("continue")
    assert "cudaErrorInvalid" in debugger.error("tile enter")
    assert debugger.json("focus")["function"] == "main"
    assert "RESULT no error" in debugger("continue")


@pytest.mark.parametrize("gates", ["auto", "off"])
@pytest.mark.parametrize("extra", ["", "+ $zero"])
def test_continue_from_a_traced_line_prints_each_thread_once(start, tmp_path, gates, extra):
    debugger = start("ring_sum.cu", ring("START"), "1 64", gates=gates)
    debugger("set $zero = 0")  # A gate cannot read it, so that trace stops its threads.
    debugger(f'tile trace --output {tmp_path}/lines {ring("STORE")} "%d", gid {extra}')
    debugger(f"tile run-to {ring('STORE')}")
    assert "bad=0" in debugger("continue")
    traced = [int(line.split()[-1]) for line in (tmp_path / "lines").read_text().splitlines()]
    assert sorted(traced) == list(range(64))
