"""Tile breakpoints at gates: launches, conditions and parking."""

import functools
import re

import pytest

from gpu.gated import EXITED, Session, position, program
from harness import at, compiled, line_of

counted = functools.partial(at, "counted.cu")
late = functools.partial(at, "late_tile.cu")
ONLY_FROZEN = "Only frozen work is left"
# A plain launch, one of three streams, a graph, and each node of a graph that has the kernel twice.
LAUNCHES = [5, 26, 51, 64, 67]


def launch_options(launches):
    return " ".join(f"--launch {launch}" for launch in launches)


def counter_in(shown):
    return re.search(r"COUNTER (0x\w+)", shown)[1]


def true_positions(session, command, counter=None):
    """Each stop's launch as the program counts it, and then Tilescope's position."""
    seen = []
    for stop in session.stops(command):
        counter = counter or counter_in(stop["shown"])
        launch = int(session.value(f"gridDim.x - 4000 + *(@global int *){counter}"))
        assert f"This is launch {stop['launch']} of counted." in stop["shown"]
        seen.append((launch, *position(stop)))
    assert "RESULT no error bad=0" in session.shown
    return seen


@pytest.mark.parametrize("build", ["debug", "optimised"])
def test_launches_chosen_before_run(build):
    with Session(program("counted.cu", build)) as session:
        session(f"tile break {counted('STORE')} --tile 3000 --thread 9 {launch_options(LAUNCHES)}")
        session(f"tile break {counted('STORE')} --launch 80")
        assert true_positions(session, "run") == [(each, each, 3000, 9) for each in LAUNCHES]
        assert "had only 80 launches" in session.shown


@pytest.mark.parametrize(("build", "mode"), [("debug", "auto"), ("optimised", "on")])
def test_launches_chosen_at_a_stop(build, mode):
    with Session(program("counted.cu", build)) as session:
        session(f"tile set gates {mode}")
        session(f"tile break {counted('FIRST')} --launch 2")
        counter = counter_in(session("run"))
        session("delete")
        launches = [2, *LAUNCHES]
        session(
            f"tile break {counted('CALLED')} --tile 3999 --thread 255 {launch_options(launches)}"
        )
        seen = true_positions(session, "continue", counter)
        assert seen == [(each, each, 3999, 255) for each in launches]


@pytest.mark.parametrize("build", ["no_ptx", "debug_no_ptx"])
def test_launches_of_code_with_no_ptx(build):
    with Session(program("counted.cu", build)) as session:
        session("tile break counted --tile 3 --thread 9 --launch 15 --launch 43")
        first = next(session.stops("run"))
        counter = counter_in(first["shown"])
        assert (position(first), session.value("gridDim.x")) == ((15, 3, 9), "4015")
        assert position(next(session.stops("continue"))) == (43, 3, 9)
        assert session.value(f"*(@global int *){counter}") == "43"
        session("delete")
        assert "RESULT no error bad=0" in session("continue")


def test_conditions_on_variables():
    with Session(program("counted.cu")) as session:
        session(
            f'tile break {counted("LOOP")} --where "launch == 13 && gid == 900001 && pass == 2"'
        )
        stop = next(session.stops("run"))
        assert (position(stop), stop["line"]) == ((13, 3515, 161), line_of("counted.cu", "LOOP"))
        assert session.column("--thread 161 sum") == [3 * 13 + 900001]
        late_condition = '--launch 45 --tile 2000 --where "sum == 135 + 3 * 512077"'
        assert "`run`" in session(f"tile break {counted('STORE')} {late_condition}")
        assert [position(stop) for stop in session.stops("continue")] == [(45, 2000, 77)]


def test_a_condition_on_built_ins_and_parameters_in_optimised_code():
    with Session(program("counted.cu", "optimised")) as session:
        condition = "(int)$arg2 == -13 && blockIdx.x * blockDim.x + threadIdx.x == 900001"
        session(f'tile break {counted("STORE")} --where "{condition}"')
        assert [position(stop) for stop in session.stops("run")] == [(13, 3515, 161)]


def test_a_frozen_tile_parks_while_a_large_grid_passes():
    with Session(program("late_tile.cu")) as session:
        session(f"tile break {late('DOUBLED')} --launch 1 --tile 100 --thread 0")
        assert position(next(session.stops("run"))) == (1, 100, 0)
        session("delete")
        assert session.json(f"run-to {late('STORE')}")["outcome"] == "reached"
        assert session.json("freeze")["frozen"] == 1024
        for _ in range(2):
            assert ONLY_FROZEN in session("continue")
            assert session.value("out[60000 * 1024 + 7]") == "-1"
            assert session.column("--tile 100 v") == list(range(204800, 206848, 2))
            rows = session.json("threads --tile 100")["rows"]
            assert [row["line"] for row in rows] == [line_of("late_tile.cu", "STORE")]
        session("tile thaw all")
        assert "step 2 is over" in session("continue")


def test_a_frozen_tile_parks_after_another_tile_has_run():
    with Session(compiled("ring_sum.cu")) as session:
        # A gate stops one SM at once, and the others only after thousands of tiles.
        session(f"tile break {at('ring_sum.cu', 'START')}")
        session("run")
        session("delete")
        session("tile focus 3")
        assert session.json(f"run-to {at('ring_sum.cu', 'LOOP')}")["outcome"] == "reached"
        session("tile freeze")
        session("tile focus 4")
        assert session.json(f"run-to {at('ring_sum.cu', 'STORE')}")["outcome"] == "reached"
        assert ONLY_FROZEN in session("continue")
        assert session.value("done[0]") == "1999"
        assert session.column("--tile 3 gid") == list(range(3072, 4096))
        session("tile thaw all")
        assert "bad=0" in session("continue")


def test_a_tile_crosses_a_barrier_after_a_gate_has_chosen_many_warps():
    with Session(compiled("ring_sum.cu")) as session:
        session(f"tile break {at('ring_sum.cu', 'START')} --tile 0-15")
        session("run")
        session("delete")
        for tile in (3, 4, 9):
            run = session.json(f"run-to --tile {tile} {at('ring_sum.cu', 'LOOP')}")
            assert (run["outcome"], run["arrived"]) == ("reached", 1024)
        assert "bad=0" in session("continue")


def test_ctrl_c_ends_a_late_condition_and_run_compiles_it():
    with Session(program("late_tile.cu")) as session:
        session(f"break {late('DOUBLED')}")
        session("run")
        session("delete")
        session(f'tile break {late("STORE")} --where "(long)&out[i] == 4"')
        shown = session.interrupted("continue", 0.7)
        assert "SIGTRAP" not in shown and EXITED not in shown
        assert session.json("threads")["rows"]
        shown = session("run")
        assert "step 2 is over" in shown and "never hit" in shown


def test_without_gates_waves_and_freezes_take_stops():
    with Session(compiled("ring_sum.cu"), "300", "1024") as session:
        session("tile set gates off")
        session(f"tile break {at('ring_sum.cu', 'LOOP')} --tile 290 --thread 40")
        assert "thread 40 of tile 290" in session("run")
        session("delete")
        session(f"tile break {at('ring_sum.cu', 'START')} --tile 1 --thread 0")
        session("run 2 64")
        session("delete")
        session("tile freeze")
        assert ONLY_FROZEN in session("continue") and session.value("done[0]") == "1"
        session("tile thaw all")
        assert "bad=0" in session("continue")
