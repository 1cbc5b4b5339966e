"""What is particular to the emulator under GDB. tests/conformance has the rest."""

import contextlib
import functools
import os
import signal
import subprocess
import time

import pytest

from harness import Debugger, Terminal, at, emulated, line_of

ring = functools.partial(at, "ring_sum.cu")
schedule = functools.partial(at, "schedules.cu")


def program(source):
    return emulated(source, "-ccbin", "g++")


@pytest.fixture
def gdb():
    with contextlib.ExitStack() as stack:

        def start(source, *commands):
            debugger = stack.enter_context(Debugger(program(source), executable="gdb"))
            for command in commands:
                debugger(command)
            return debugger

        yield start


def where(debugger):
    focus = debugger.json("focus")
    return focus["tile"][0], focus["thread"][0], focus["line"]


def test_a_breakpoint_stops_once_for_a_whole_tile(gdb):
    debugger = gdb("ring_sum.cu", f"break {ring('LOOP')}", "run 2 70", "tile focus --thread 40")
    for tile, i in [(0, i) for i in range(8)] + [(1, 0)]:
        assert where(debugger) == (tile, 0 if tile else 40, 16)
        assert debugger.column("i") == [i] * 70
        debugger("continue")


def test_a_condition_and_a_dprintf_see_every_thread(gdb):
    debugger = gdb("ring_sum.cu", "start 2 70")
    debugger(f"break {ring('STORE')} if gid % 50 == 7")
    debugger(f'dprintf {ring("HELPER")},"passed %d\\n", threadIdx.x')
    shown = debugger("continue")
    for gid in (7, 57, 107):
        assert debugger.value("gid") == str(gid)
        shown += debugger("continue")
    assert "bad=0" in shown and shown.count("passed") == 70


def test_stepping_moves_no_other_tile(gdb):
    debugger = gdb("ring_sum.cu", "break helper if threadIdx.x == 5", "run 3 64", "delete")
    debugger("tile focus 2 --thread 1")
    others = debugger.column("--tile 0-1 $pc")
    for command, line in [("until 20", 20), ("step", 4), ("finish", 20), ("next", 23)]:
        debugger(command)
        assert where(debugger) == (2, 1, line)
    assert debugger.column("--tile 0-1 $pc") == others
    debugger("next 2")
    assert "The thread has exited" in debugger("next")
    assert where(debugger)[0] == 2 and "bad=0" in debugger("continue")


def test_a_step_leaves_a_breakpoint_that_a_tile_run_came_to(gdb):
    debugger = gdb("ring_sum.cu", f"break {ring('LOOP')}", "run 2 64")
    debugger(f"tile run-to --tile 1 {ring('LOOP')}")
    assert debugger.json("watch sum")["by_debugger"] == [0]
    debugger("next")
    assert where(debugger) == (1, 0, 17)


def test_no_command_moves_a_frozen_thread(gdb):
    debugger = gdb("ring_sum.cu", f"break {ring('START')}", "run 100 64", "delete")
    debugger("tile freeze 0 --thread 0")
    debugger("tile freeze 90")
    before = debugger.json("registers --tile 0 --thread 0-31")["rows"]
    for command in ("next", "step", "until 16", "continue"):
        assert "frozen" in debugger(command)
        assert debugger.json("registers --tile 0 --thread 0-31")["rows"] == before
    assert debugger.value("done[0]") == "98"
    assert debugger.json("focus 90")["line"] == 9
    assert "bad=0" in debugger("delete") + debugger("run 100 64")


def test_no_barrier_ahead_keeps_the_tile(gdb):
    debugger = gdb("ring_sum.cu", f"break {ring('STORE')}", "run 1 64", "delete")
    report = debugger.json("barrier")
    assert (report["outcome"], report["exited"]) == ("no-progress", 0)
    assert "No barrier" in report["explanation"]


def test_a_deadlock_stops_with_a_triage(gdb):
    debugger = gdb("schedules.cu")
    shown = debugger("run missing")
    assert "Deadlock" in shown and f"At {schedule('MISSING_BARRIER')}, 32 threads" in shown
    findings = {each["kind"]: each for each in debugger.json("triage")["findings"]}
    assert findings["barrier-wait"]["barrier"] == {"id": 0, "expected": 96, "arrived": 32}
    assert findings["polling-loop"]["line"] == line_of("schedules.cu", "MISSING_SPIN")
    assert "Deadlock" in debugger("continue")
    debugger("set var out[0] = 1")
    assert "RESULT cudaSuccess" in debugger("continue")
    assert "Only 64 of the 65 tiles are resident" in debugger("run whole_grid 65")
    assert "mask 0xffffffff" in debugger("run mismatched")


def test_a_kernel_that_waits_while_the_host_stands_at_a_breakpoint(gdb):
    debugger = gdb("schedules.cu", f"break {schedule('RAISE')}", "run host")
    assert debugger.json("threads")["rows"][0]["count"] == 66
    assert debugger.json("focus")["function"] == "main" and debugger.value("number") == "0"
    debugger("tile focus 1")
    debugger("set var *flag = 1")
    assert debugger.json(f"run-to {schedule('AWAIT_DONE')}")["outcome"] == "reached"
    assert "RESULT cudaSuccess: 42" in debugger("continue")


def test_a_stop_in_another_host_thread(gdb):
    debugger = gdb("schedules.cu", f"break {schedule('RAISE_LATER')}", "run thread 50000")
    assert debugger.column("--tile 1 *flag") == [0] * 33
    assert debugger.value("$_thread") == "2"
    assert "RESULT cudaSuccess: 42" in debugger("continue")


def test_ctrl_c_lands_in_a_cuda_thread(tmp_path):
    with Terminal(tmp_path, arguments=[program("schedules.cu")], executable="gdb") as terminal:
        run_to = f"tile run-to {schedule('GRIND_DONE')}"
        for command, words in [
            ("run grind", "Kernel 0, tile"),
            (run_to, "was interrupted"),
            ("continue", "Kernel 0, tile"),
        ]:
            terminal.enter(command, r"libthread_db library|Continuing|run-to")
            time.sleep(1)
            terminal.keys("C-c")
            terminal.wait_for(rf"(?s){words}.*\(gdb\)$", 10)
            assert "grind" in terminal.enter("bt")
        terminal.enter("print out[1] = 1")
        assert "RESULT cudaSuccess: 7" in terminal.enter("continue")


def test_attach_and_detach():
    arguments = [program("schedules.cu"), "grind"]
    lines = {**os.environ, "TILESCOPE_LINES": "1"}
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=lines) as process:
        try:
            time.sleep(0.5)
            with Debugger(executable="gdb") as debugger:
                debugger(f"attach {process.pid}")
                assert debugger.json("stacks")["roots"][0]["count"] == 128
                debugger("tile focus 1 --thread 9")
                debugger("tile freeze")
                debugger("set var out[1] = 1")
                debugger("detach")
            assert process.communicate(timeout=20)[0] == "RESULT cudaSuccess: 7\n"
        finally:
            process.kill()


def test_a_program_that_started_without_lines_says_how_to_attach():
    with subprocess.Popen([program("schedules.cu"), "grind"]) as process:
        try:
            time.sleep(0.5)
            with Debugger(executable="gdb") as debugger:
                debugger(f"attach {process.pid}")
                assert "TILESCOPE_LINES=1" in debugger.error("tile stacks")
        finally:
            process.kill()


def test_through_gdbserver(gdb):
    debugger = gdb("ring_sum.cu", "set sysroot /")
    debugger(f"target remote | gdbserver - {program('ring_sum.cu')} 2 64")
    debugger(f"tile break {ring('START')} --tile 1")
    debugger("continue")
    debugger(f"tile run-to {ring('LOOP')}")
    assert debugger.column("s[t]") == [g / 2 for g in range(64, 128)]


def test_a_program_that_is_killed_during_a_run(gdb):
    debugger = gdb("schedules.cu", f"break {schedule('GRIND_START')}", "run grind", "delete")
    pid = debugger.python("result = gdb.selected_inferior().pid")
    debugger.send(f"tile run-to {schedule('GRIND_DONE')}")
    time.sleep(0.5)
    os.kill(pid, signal.SIGKILL)
    assert "The program has ended" in debugger.read()
    assert "Start it with `run`" in debugger.error("tile threads")
    assert "RESULT cudaSuccess: 350" in debugger("run locked")


def test_next_on_a_launch_stays_in_the_program(gdb):
    debugger = gdb("ring_sum.cu", "break ring_sum.cu:34", "run 1 32")
    assert "cudaDeviceSynchronize" in debugger("next")
    debugger("tile break ring_sum.cu:16")
    assert "never hit" not in debugger("run 1 32")
    debugger("continue")
    assert "ring_sum.cu:34" in debugger("tile focus host")


@pytest.mark.parametrize("view", ["tile list", "tile watch gid --tile 0", "tile stacks --tile all"])
def test_a_view_in_a_stop_hook_does_not_spoil_a_tile_run(gdb, tmp_path, view):
    debugger = gdb("ring_sum.cu", f"tbreak {ring('LOOP')}", "run 2 70", "tile focus --thread 40")
    hook = tmp_path / "hook.gdb"
    hook.write_text(f"set $views = 0\ndefine hook-stop\n{view}\nset $views += 1\nend\n")
    debugger(f"source {hook}")
    other = debugger.json("list --tile 1")
    debugger(f"tile run-to {ring('STORE')}")
    assert debugger.value("$views") == "1"
    assert where(debugger) == (0, 40, line_of("ring_sum.cu", "STORE"))
    assert debugger.json("list --tile 1") == other
    assert "bad=0" in debugger("continue")
