"""Programs that nvcc itself built, under `tile set emulate on`: variables, calls and catches."""

import contextlib
import functools
import re
import subprocess

import pytest

from conformance.hosts import Gdb
from harness import GDB_WITHOUT_GLIBC, at, built_by_nvcc, init_line, line_of
from lldb_harness import LLDB_WITHOUT_GLIBC, Lldb

SOURCE = "translated.cu"
OPTIMISED = ("-O3", "-lineinfo")
NO_VALUE = {"unavailable": "no value"}
place = functools.partial(at, SOURCE)
line = functools.partial(line_of, SOURCE)
in_both = pytest.mark.parametrize("kind", ["gdb", "lldb"])


@pytest.fixture
def load():
    with contextlib.ExitStack() as stack:

        def start(kind="gdb", flags=()):
            program = built_by_nvcc(SOURCE, *flags)
            if kind == "gdb":
                debugger = stack.enter_context(Gdb(*GDB_WITHOUT_GLIBC, program, executable="gdb"))
            else:
                debugger = stack.enter_context(Lldb(*LLDB_WITHOUT_GLIBC, program))
            debugger("tile set emulate on")
            return debugger

        yield start


def caught(debugger, *keys):
    event = debugger.json("focus")["catch"]
    return [event[key] for key in keys]


@in_both
def test_a_variable_has_a_value_from_its_assignment_to_the_end_of_its_scope(load, kind):
    debugger = load(kind)
    debugger.break_at("variables<float, 8>")
    debugger.run("variables")
    assert debugger.json("focus")["line"] == line("FIRST")  # And not the host's stub.
    assert debugger.column("t") == [NO_VALUE] * 8
    assert (debugger.value("N"), debugger.value("sizeof(T)")) == ("8", "4")
    debugger.delete_breakpoints()
    debugger("tile focus 1")
    debugger(f"tile run-to {place('CHOSEN')}")
    # nvcc's own list puts `row` into the register of `slot` here.
    assert (debugger.column("row"), debugger.column("slot")) == ([1] * 8, [100] * 8)
    assert debugger.column("odd_only") == [t if t % 2 else NO_VALUE for t in range(8)]
    debugger(f"tile run-to {place('END')}")
    assert debugger.column("sum") == debugger.column("s[t]") == [9 * t + 9 for t in range(8)]


def test_assignments_calls_and_results(load):
    debugger = load()
    debugger(f"break {place('LOOP')} -force-condition if i == 1")
    debugger("run variables")
    debugger("delete")
    debugger("set var sum = 50")
    debugger("set var rounds = 2")
    assert debugger.value("split(2.25, 10)") == "{whole = 12, part = 0.25}"
    assert debugger.value("widen(split(2.25, 10))") == "{values = {12, 0.25, 9}}"
    debugger("step")
    assert re.match(r"#0 +triple \(value=1\).*\n#1 +variables<float, 8> ", debugger("bt"))
    debugger(f"until {line('CALL')}")
    debugger(f"advance {line('SPLIT')}")
    assert "{whole = 72, part = 0.5}" in debugger("finish")
    assert debugger.value("s[0]") == "53"
    assert "exited with code 0110" in debugger("continue")


def test_watchpoints_keep_to_their_thread_and_their_tile(load):
    debugger = load()
    debugger(f"tile break {place('LOOP')} --tile 1 --thread 2")
    debugger("run variables")
    debugger("delete")
    debugger("watch sum")
    assert "Old value = 0\nNew value = 6" in debugger("continue")
    assert "New value = 15" in debugger("continue")
    debugger("delete")
    debugger("watch -l s[1]")
    assert "New value = 18" in debugger("continue")
    assert debugger.value("blockIdx.x") == "1"
    assert "exited" in debugger("continue")


@in_both
def test_optimised_code_has_lines_and_inlined_frames(load, kind):
    debugger = load(kind, OPTIMISED)
    debugger(f"tile break {place('TRIPLE')}")
    debugger.run("variables")
    frames = re.findall(r".*(triple|variables)\b.* at \S*translated.cu:(\d+)", debugger("bt"))
    assert frames == [("triple", str(line("TRIPLE"))), ("variables", str(line("LOOP")))]


@in_both
def test_catches_of_accesses(load, kind):
    debugger = load(kind)
    debugger(f"tile catch write out[9] --at {place('ALLOCATED')}")
    shown = debugger.run("accesses")
    assert re.search(r"about to write out\[9\] at \S*: 0 becomes 1.5", shown)
    assert caught(debugger, "tile", "thread", "line") == [[1, 0, 0], [1, 0, 0], line("STORE")]
    assert debugger.column("--thread 1 out[9]") == [0]
    debugger('tile catch write totals::count --where "$value == 20"')
    assert "already carried" in debugger.resume()
    assert caught(debugger, "element", "old", "new") == ["(totals::count)[3]", 13, 20]
    assert caught(debugger, "line") == [line("ATOMIC")]
    assert "exited" in debugger.resume()


@pytest.mark.parametrize("flags", [(), OPTIMISED], ids=["debug", "optimised"])
def test_catches_of_nans_and_infinities(load, flags):
    debugger = load(flags=flags)
    debugger("tile catch nan")
    debugger("tile catch inf")
    debugger("run floats")
    stops = []
    for _ in range(3):
        stops.append(caught(debugger, "kind", "thread", "line", "made", "formula"))
        shown = debugger("continue")
    assert "exited" in shown
    assert [stop[:4] for stop in stops] == [
        ["nan", [5, 0, 0], line("QUOTIENT"), True],
        ["inf", [6, 0, 0], line("LOGARITHM"), True],
        ["nan", [7, 0, 0], line("USE"), False],
    ]
    assert stops[0][4] == "0 / 0"


def test_an_editor_is_told_why_and_where_the_program_stopped():
    commands = f"{init_line()}\ntile set emulate on\nrun fault\n"
    command = ["gdb", "-nx", "-q", *GDB_WITHOUT_GLIBC, "-i=mi", built_by_nvcc(SOURCE)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as gdb:
        gdb.stdin.write(commands)
        gdb.stdin.flush()
        stop = next(each for each in gdb.stdout if each.startswith("*stopped"))
        gdb.communicate("-gdb-exit\n", timeout=20)
    assert 'reason="breakpoint-hit"' in stop and f'line="{line("STORE")}"' in stop
