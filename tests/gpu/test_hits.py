"""No hit is lost, and no line is swapped for another, in optimised code and on a large grid."""

import functools
import os
import re
import signal
import time

import pytest

from harness import Debugger, at, compiled, line_of

matmul = functools.partial(at, "matmul.cu")


def test_an_inlined_line_is_reached_and_a_line_without_code_is_refused():
    with Debugger(compiled("matmul.cu", "lineinfo")) as debugger:
        debugger(f"tile break {matmul('ONLY_INLINED')} --tile 9 --thread 70")
        assert "thread 70 of tile 9" in debugger("run 64")
        assert debugger.json("focus")["thread"] == [6, 4, 0]
        inlined = line_of("matmul.cu", "ONLY_INLINED")
        assert f'"line": {inlined}' in debugger("tile stacks --json --tile 9 --thread 70")
        debugger("delete")
        before = debugger.column("--tile 9 $pc")
        assert "has no code" in debugger.error(f"tile run-to {matmul('NO_CODE')}")
        assert debugger.column("--tile 9 $pc") == before
        shown = debugger(f"tile run-to {matmul('ONLY_INLINED')}")
        assert f"reached matmul.cu:{inlined}: 256 threads" in shown
        assert "RESULT no error" in debugger("continue")
        debugger(f"tile break {matmul('ONLY_INLINED')} --tile 2")
        assert "Tile breakpoint 2 matched" in debugger("run 64")


@pytest.mark.parametrize("ours, other", [("FIRST", "SECOND"), ("SECOND", "FIRST")])
def test_hits_beside_a_false_condition(start, ours, other):
    debugger = start("matmul.cu", matmul("START"), "16")
    debugger("set $never = 0")
    debugger(f"break {matmul(other + '_ARM')} if $never")
    debugger(f"tile break {matmul(ours + '_ARM')} --where 'threadIdx.x % 32 == 5'")
    debugger("commands\nsilent\necho obeyed\\n\nend")
    shown, stops = debugger("continue"), 1
    while "RESULT" not in shown:
        shown, stops = shown + debugger("continue"), stops + 1
    assert sum(map(int, re.findall(r"breakpoint 3 matched (\d+)", shown))) == 4 * 8
    assert shown.count("obeyed") == stops - 1


def test_a_new_breakpoint_after_ctrl_c_between_waves(start):
    debugger = start("matmul.cu", matmul("START"), "4096", "lineinfo")
    program = debugger.python("result = gdb.selected_inferior().pid")

    def highest():
        rows = debugger.json("watch --tile all --thread 0 1")["rows"]
        return max(row["tile"][1] * 256 + row["tile"][0] for row in rows)

    for attempt in (0, 3):
        late = highest() + 5000
        debugger(f"tile break {matmul('SCALE')} --tile {late}")
        if attempt % 2:
            debugger.interrupted("continue", 0.8 + 0.1 * attempt)
        else:  # On a terminal, Ctrl-C goes to the program.
            debugger.send("continue")
            time.sleep(0.8 + 0.1 * attempt)
            os.kill(program, signal.SIGINT)
            debugger.read()
        chosen = late if attempt < 2 else highest()
        debugger("delete")
        debugger(f"tile break {matmul('STORE')} --tile {chosen} --thread 0")
        assert "matched 1 thread" in debugger("continue")
        debugger("delete")


def test_a_trap_in_another_tile_is_not_passed_over():
    with Debugger(compiled("traps.cu")) as debugger:
        debugger(f"tile break {at('traps.cu', 'STORE')} --tile 1499")
        assert "SIGTRAP" in debugger("run")
        assert debugger.column("--tile 600 --thread 0 blockIdx.x") == [600]
