"""A tile command inside another: from a user's function, a hook or a breakpoint's commands."""

import functools

import pytest

from harness import Debugger, at, emulated

ring = functools.partial(at, "ring_sum.cu")


def define(debugger, name, expression):
    """Makes $name() a convenience function that gives a Python expression's value."""
    debugger.python(
        "import tilescope\n"
        "class Function(gdb.Function):\n"
        f"    def invoke(self): return {expression}\n"
        f"Function({name!r})\n"
        "result = None"
    )


@pytest.fixture
def stopped():
    with Debugger(emulated("ring_sum.cu"), executable="gdb") as debugger:
        debugger(f"break {ring('START')}")
        debugger("run 2 32")
        debugger("delete")
        yield debugger


def test_a_view_inside_a_view_of_a_dump(dump):
    debugger = dump("ring_sum_divergent")
    rows, focus = len(debugger.json("list")["rows"]), debugger.json("focus")
    define(debugger, "rows", "len(tilescope.run('list')['rows'])")
    table = debugger.json("watch --tile 0 --thread 0-3 t, t + $rows(), gid")
    assert [row["values"] for row in table["rows"]] == [[t, t + rows, t] for t in range(4)]
    assert debugger.json("focus") == focus


def test_a_table_inside_a_table(stopped):
    define(
        stopped, "other", "tilescope.run('watch --tile 1 --thread 5 gid')['rows'][0]['values'][0]"
    )
    stopped(f"tile run-to --tile 1 {ring('AFTERBAR')}")
    assert stopped.column("--tile 0 --thread 0-2 $other() + threadIdx.x") == [37, 38, 39]


def test_a_view_in_hook_stop_during_a_tile_run(stopped):
    stopped("define hook-stop\ntile list\ntile watch --thread 0 blockIdx.x\nend")
    others = stopped.column("--tile 1 $pc")
    report = stopped.json(f"run-to --tile 0 {ring('STORE')}")
    assert (report["outcome"], report["arrived"]) == ("reached", 32)
    assert stopped.column("--tile 1 $pc") == others


def test_views_in_a_breakpoints_commands_during_a_tile_run(stopped):
    stopped(
        f"tile break {ring('LOOP')} --thread 3 --do 'tile stacks' --do 'tile list' --do continue"
    )
    shown = stopped(f"tile run-to --tile 0 {ring('STORE')}")
    assert "Tile 0 reached" in shown and shown.count("ring_sum.cu:16") >= 8
    assert stopped.column("--thread 0-1 sum") == [13, 37]


@pytest.mark.parametrize(
    "command", ["next", "step", "barrier", "run-to helper", "enter", "console"]
)
def test_a_nested_move_is_refused(stopped, command):
    stopped(f"tile break {ring('LOOP')} --tile 0 --thread 3 --do 'tile {command}'")
    shown = stopped(f"tile run-to --tile 0 {ring('STORE')}")
    assert "cannot run inside another tile command" in shown and "hit breakpoint 2" in shown
    assert stopped.column("--thread 3 i") == [0]


def test_the_commands_of_an_ordinary_stop_may_move_a_tile(stopped):
    stopped(
        f"tile break {ring('AFTERBAR')} --tile 0 --thread 31 --do 'tile run-to {ring('STORE')}'"
    )
    shown = stopped("continue")
    assert "cannot run inside" not in shown and "Tile 0 reached" in shown


def test_a_tile_that_its_breakpoint_freezes_runs_no_further(stopped):
    stopped(f"tile break {ring('LOOP')} --thread 3 --do 'tile freeze' --do continue")
    assert "are frozen" in stopped.error(f"tile run-to --tile 0 {ring('STORE')}")
    assert stopped.column("--thread 3 i") == [0]


def test_a_display_may_remove_displays(stopped):
    stopped("set $remove = 0")
    define(
        stopped, "f", "int(gdb.parse_and_eval('$remove')) and gdb.execute('tile undisplay') or 7"
    )
    for expression in ("t", "$f()", "blockDim.x"):
        stopped(f"tile display --thread 0-1 {expression}")
    stopped("set $remove = 1")
    shown = stopped("tile next")
    assert "1: " in shown and "2: " in shown and "3: " not in shown
    assert stopped.json("display")["displays"] == []


def test_a_trace_may_delete_itself_and_add_another(stopped, tmp_path):
    swap = f"[gdb.execute(each) for each in ('delete', 'tile break {ring('LAST')} --tile 9')]"
    define(stopped, "swap", f"len({swap})")
    path = tmp_path / "trace.txt"
    stopped(f'tile trace --output {path} --thread 3 {ring("AFTERBAR")} "%d %d", $swap(), t')
    assert "Tile 0 reached" in stopped(f"tile run-to --tile 0 {ring('STORE')}")
    assert path.read_text().endswith(": 2 3\n")
    assert stopped.json("trace")["breakpoints"] == []


def test_endless_nesting_is_cut_off(stopped):
    define(stopped, "again", "str(tilescope.run('watch $again()')['rows'])")
    stopped("set python print-stack none")
    assert "nested 8 deep" in stopped.error("tile watch $again()")
    assert stopped.column("--thread 0-1 threadIdx.x") == [0, 1]
