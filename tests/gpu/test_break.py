import csv
import functools
import json
import time

import pytest

from gpu.programs import LIBRARY
from harness import Debugger, Terminal, at, compiled

ring = functools.partial(at, "ring_sum.cu")


def test_a_tile_of_a_late_wave():
    """An H100 has room for 264 of these tiles, so two waves pass first."""
    with Debugger(compiled("ring_sum.cu")) as debugger:
        debugger(f'tile break {ring("LOOP")} --tile 600 --thread 40 --where "i == 3"')
        shown = debugger("run")
        assert "Breakpoint 1" in shown and "thread 40 of tile 600" in shown
        assert (debugger.value("gid"), debugger.value("i")) == (str(600 * 1024 + 40), "3")
        assert "already hit 1 time" in debugger("info breakpoints")
        debugger("disable 1")
        assert "bad=0" in debugger("continue")


def test_each_chosen_tile_stops_once_and_runs_commands():
    with Debugger(compiled("ring_sum.cu")) as debugger:
        debugger(f"tile break {ring('STORE')} --tile 3 --tile 5 --thread 7")
        debugger('commands\nprintf "gid is %d\\n", gid\nend')
        debugger(f"tile break {ring('STORE')} --tile 99")
        assert "gid is 199" in debugger("run 8 64")
        assert "gid is 327" in debugger("continue")
        shown = debugger("continue")
        assert "bad=0" in shown and "2 (ring_sum.cu:23 --tile 99) was never hit" in shown


def test_a_condition_alone_and_frozen_tiles(start):
    debugger = start("ring_sum.cu", ring("START"), "4 64")
    debugger("tile freeze 1")
    debugger(f'tile break {ring("STORE")} --where "gid == 70 || gid == 200"')
    assert "thread 8 of tile 3" in debugger("continue")
    assert "Only frozen work" in debugger("continue")
    debugger("tile thaw all")
    assert "thread 6 of tile 1" in debugger("continue")


def test_a_tile_run_honours_tile_breakpoints_and_traces(start):
    debugger = start("ring_sum.cu", ring("START"), "2 64")
    debugger(f'tile trace {ring("LOOP")} "i=%d", i --thread 33')
    debugger(f'tile break {ring("ODD")} --where "t == 5"')
    shown = debugger(f"tile run-to --tile 1 {ring('STORE')}")
    assert [line for line in shown.splitlines() if "i=" in line and "thread" in line] == [
        f"ring_sum.cu:16 tile 1 thread 33: i={i}" for i in range(8)
    ]
    assert "hit breakpoint 3" in shown and debugger.value("gid") == "69"


def test_a_trace_has_each_thread_once_for_each_pass(tmp_path):
    with Debugger(compiled("ring_sum.cu")) as debugger:
        debugger(f'tile trace --jsonl {tmp_path}/t {ring("LOOP")} "%d %d", gid, i')
        debugger(f'tile trace --output {tmp_path}/u {ring("HELPER")} "w=%.1f", w --tile 2')
        assert "bad=0" in debugger("run 3 70")
    records = [json.loads(line) for line in (tmp_path / "t").read_text().splitlines()]
    assert sorted(each["values"] for each in records) == [
        [g, i] for g in range(210) for i in range(8)
    ]
    assert len(set((tmp_path / "u").read_text().splitlines())) == 35


@pytest.mark.parametrize("gates", ["auto", "off"])
def test_a_line_of_inlined_calls_chosen_before_its_code_is_loaded(gates):
    with Debugger(compiled("causes.cu", "lineinfo")) as debugger:
        debugger(f"tile set gates {gates}")
        debugger(f"tile break {at('causes.cu', 'JOIN')} --thread 40")
        assert "thread 40 of tile 0." in debugger("run library_copy")


def test_a_library_that_is_opened_later(tmp_path):
    location, path = at("launches.cu", "LIBRARY_STORE"), tmp_path / "points.csv"
    with Debugger(compiled("launches.cu")) as debugger:
        debugger(f'tile trace --csv {path} {location} "%s", point')
        debugger("tile break scatter --tile 399 --thread 1")
        assert "thread 1 of tile 399" in debugger(f"run {compiled('launches.cu', flags=LIBRARY)}")
        assert "RESULT no error" in debugger("continue")
    rows = list(csv.DictReader(path.open(newline="")))
    assert sorted((int(row["tile"]), int(row["thread"]), row["point"]) for row in rows) == [
        (g // 40, g % 40, f"{{x = {g}, y = {2 * g}, z = -1}}") for g in range(16000)
    ]


@pytest.mark.parametrize(
    ("gates", "setting"),
    [("off", "break 23 --tile 59999"), ("auto", 'trace --output /dev/null 23 "%d", t')],
)
def test_ctrl_c_ends_a_long_wait(tmp_path, gates, setting):
    commands = [f"tile set gates {gates}", f"break {ring('START')}", "run 60000 1024"]
    commands += ["delete", f"tile {setting}"]
    with Terminal(tmp_path, *commands, arguments=[compiled("ring_sum.cu")]) as terminal:
        terminal.enter("continue", "Continuing")
        time.sleep(1)
        terminal.keys("C-c")
        terminal.wait_for(r"(?s)Interrupt.*\(cuda-gdb\)$", 10)
        assert "Kernel 0, work" in terminal.enter("tile list")
        terminal.enter("delete")
        terminal.enter(f"tile break {ring('STORE')} --thread 5")
        assert "matched" in terminal.enter("continue")
