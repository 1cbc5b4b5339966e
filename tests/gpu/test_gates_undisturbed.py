"""Gates change no result, do not show, and leave no program trapped."""

import functools
import os
import subprocess
import time
from pathlib import Path

import pytest

from gpu.gated import EXITED, Session, position, program
from harness import CUDA_GDB, GATE_CACHE, at, line_of, start_commands

place = functools.partial(at, "undisturbed.cu")


@functools.lru_cache(maxsize=None)
def plain_result(build="debug"):
    result = subprocess.check_output([program("undisturbed.cu", build)], text=True, timeout=20)
    assert result.startswith("RESULT no error")
    return result.strip()


def arm_gates_that_never_match(session):
    session("tile catch nan")
    session("tile catch inf")
    session(f"tile break {place('LOOP')} --tile 99")
    session(f"tile catch write out[5] --tile 7 --at {place('READY')}")


@pytest.mark.parametrize("build", ["debug", "optimised"])
def test_results_are_the_same_to_the_bit_also_at_the_register_limit(build):
    # In optimised code each warp of the chosen tile costs a stop.
    with Session(program("undisturbed.cu", build), timeout=30) as session:
        arm_gates_that_never_match(session)
        session(f"tile break {place('CROWDED_STORE')} --tile 3 --thread 1023")
        assert {position(stop) for stop in session.stops("run")} == {(0, 3, 1023)}
        assert plain_result(build) in session.shown and "cannot see" not in session.shown


def walk(session):
    """What a user sees on the way through the kernel."""
    number = session.json(f"break {place('BEGIN')} --tile 2 --thread 5")["number"]
    session("run")
    session(f"delete {number}")
    table = "gdb.selected_frame().find_sal().symtab.linetable()"
    seen = [session.python(f"result = sorted({table}.source_lines())")]
    for _ in range(7):
        session("next")
        seen.append(session.json("focus")["line"])
    for _ in range(15):
        session("stepi")
        assert "BPT" not in session("x/i $pc")
    assert session.json(f"run-to {place('END')}")["outcome"] == "reached"
    seen.append([line.split(" = ")[0] for line in session("info locals").splitlines()])
    seen.append(session.json("watch --thread 5 gid, x, fused, wide, narrow, curved")["rows"])
    assert plain_result() in session("continue")
    return seen


def test_steps_lines_and_variables_are_the_same():
    with Session(program("undisturbed.cu")) as session:
        session("tile set gates off")
        plain = walk(session)
        session("tile set gates auto")
        arm_gates_that_never_match(session)
        assert walk(session) == plain
    assert plain[-1][0]["values"][0] == 2 * 1024 + 5


def test_mi_gives_each_stop_its_reason():
    commands = [
        *start_commands(),
        f"tile break {at('counted.cu', 'STORE')} --launch 3 --tile 3000 --thread 9",
        "tile catch nan",
    ]
    options = [word for each in commands for word in ("-ex", each)]
    shown = subprocess.run(
        [CUDA_GDB, "-nx", "-q", "-i=mi", *options, program("counted.cu")],
        input="-exec-run\n-exec-next\n-exec-continue\n-exec-continue\n",
        env={**os.environ, "XDG_CACHE_HOME": GATE_CACHE.name},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=15,
    ).stdout
    print(shown)
    stops = [line for line in shown.splitlines() if line.startswith("*stopped")]
    reasons = [line.partition('reason="')[2].partition('"')[0] for line in stops]
    assert reasons == ["breakpoint-hit", "end-stepping-range", "breakpoint-hit", "exited-normally"]
    assert "SIGTRAP" not in shown and "__tilescope" not in shown


def test_a_tile_run_comes_back_from_an_endless_loop():
    with Session(program("undisturbed.cu"), "endless") as session:
        session(f"tile break {place('ENDLESS')} --tile 1 --thread 0")
        session("run")
        session("delete")
        run = session.json(f"run-to --timeout 0.3 {place('AFTER_ENDLESS')}")
        assert (run["outcome"], run["elsewhere"]) == ("no-progress", 64)
        first = line_of("undisturbed.cu", "ENDLESS")
        assert session.json("focus")["line"] in (first + 1, first + 2)
        assert "killed" in session("kill")


def park_a_tile(session, arguments=""):
    session("delete")
    session(f"tile break {place('BEGIN')} --tile 2 --thread 0")
    shown = session(f"run {arguments}")
    assert session.json(f"run-to {place('LOOP')}")["outcome"] == "reached"
    session("tile freeze")
    assert "Only frozen work is left" in session("continue")
    return shown


def test_fork_kill_and_detach_leave_nothing_trapped():
    with Session(program("undisturbed.cu")) as session:
        assert plain_result().replace("RESULT", "CHILD") in park_a_tile(session, "fork")
        session("tile thaw all")
        shown = session("continue")
        assert plain_result() in shown and EXITED in shown
        park_a_tile(session, "alone")
        assert "killed" in session("kill")
        park_a_tile(session, "alone")
        session(f"tile break {place('CROWDED_STORE')}")
        assert plain_result() in session.wait_for("RESULT", session("detach"))


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_a_crash_of_the_debugger_leaves_no_program_parked():
    with Session(program("undisturbed.cu")) as session:
        park_a_tile(session)
        pid = session.python("result = gdb.selected_inferior().pid")
        session.process.kill()
        deadline = time.monotonic() + session.timeout
        while not has_ended(pid):
            assert time.monotonic() < deadline, "the program is still there"
            time.sleep(0.05)
