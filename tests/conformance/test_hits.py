"""Which hits stop the program or a tile run, and what is said of those that cannot be judged."""

import functools

import pytest

from harness import at, line_of
from lldb_harness import Lldb

ring = functools.partial(at, "ring_sum.cu")


def ignore(debugger, number, count):
    if isinstance(debugger, Lldb):
        return debugger(f"breakpoint modify --ignore-count {count} {number}")
    return debugger(f"ignore {number} {count}")


def test_a_condition_that_cannot_be_evaluated_is_no_match(load, tmp_path):
    debugger = load("ring_sum.cu")
    unreadable = '--where "t < 4 && *(int *)(16l * t + 8) == 1"'
    debugger(f"tile break {ring('STORE')} {unreadable}")
    debugger(f'tile trace {unreadable} {ring("STORE")} "passed"')
    shown = debugger.run("2 64")
    assert "bad=0" in shown and "matched" not in shown and ": passed" not in shown
    assert shown.count("could not be evaluated in") == 2
    assert shown.count("could not evaluate its condition in 8 threads") == 2


def test_a_tile_run_uses_up_an_ignore_count(start):
    debugger = start("ring_sum.cu", ring("START"), "1 32")
    number = debugger.json(f"break {ring('LOOP')} --thread 3")["number"]
    ignore(debugger, number, 5)
    assert debugger.json(f"run-to {ring('STORE')}")["outcome"] == "breakpoint"
    assert debugger.column("--thread 3 i") == [5]


def test_a_tile_run_obeys_commands_and_continue_moves_no_other_tile(start):
    debugger = start("ring_sum.cu", ring("START"), "2 32")
    others = debugger.column("--tile 1 $pc")
    debugger(
        f"tile break {ring('LOOP')} --thread 3 --do 'tile watch --thread 3 100+i' --do continue"
    )
    shown = debugger(f"tile run-to --tile 0 {ring('STORE')}")
    assert [n for n in range(100, 110) if f" {n}\n" in shown] == list(range(100, 108))
    assert "Tile 0 reached" in shown
    assert debugger.column("--tile 1 $pc") == others


def test_continue_inside_a_condition_of_the_commands(start):
    debugger = start("ring_sum.cu", ring("START"), "1 32")
    if isinstance(debugger, Lldb):
        pytest.skip("LLDB's commands cannot branch")
    debugger.break_at(ring("LOOP"))
    debugger("commands\nsilent\nif i < 6\ncontinue\nend\necho at last\\n\nend")
    shown = debugger(f"tile run-to {ring('STORE')}")
    assert shown.count("at last") == 1 and "hit breakpoint 2" in shown
    assert set(debugger.column("i")) == {6}


def test_a_line_without_code_is_named(start):
    debugger = start("matmul.cu", at("matmul.cu", "START"), "16")
    report = debugger.json(f"run-to {at('matmul.cu', 'NO_CODE')}")
    assert report["explanation"] == f"Line {line_of('matmul.cu', 'NO_CODE')} has no code."


def test_a_kernel_that_does_not_exist_is_not_waited_for_in_silence(load, host):
    debugger = load("matmul.cu")
    debugger(f"tile break {at('matmul.cu', 'STORE')} --kernel 287")
    debugger.break_at(at("matmul.cu", "FIRST_ARM"))
    debugger.run("16")
    kernel = debugger.json("focus")["kernel"]
    for absent in [kernel - 1] + [kernel + 50] * (host == "gpu"):
        refusal = debugger.error(f"tile break {at('matmul.cu', 'STORE')} --kernel {absent}")
        assert f"Kernel {absent} is not running" in refusal
    debugger("breakpoint delete 2" if isinstance(debugger, Lldb) else "delete 2")
    assert "No kernel with the number 287 passed it" in debugger.resume()
