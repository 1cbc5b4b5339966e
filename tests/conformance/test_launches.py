"""The numbers of launches, and choosing by them."""

import functools
import re

from harness import at

numbered = functools.partial(at, "numbered.cu")


def test_each_kernel_counts_its_own_launches(load):
    debugger = load("numbered.cu")
    debugger(f"tile break {numbered('FIRST')} --launch 5 --launch 600 --tile 2")
    debugger(f"tile break {numbered('SECOND')} --launch 100 --tile 1 --thread 3")
    stops = [("first", 5, 5), ("second", 100, 201), ("first", 600, 600)]
    for index, (kernel, launch, step) in enumerate(stops):
        shown = debugger.resume() if index else debugger.run("1000")
        assert f"This is launch {launch} of {kernel}." in shown
        assert debugger.json("focus")["launch"] == launch
        assert f"(launch {launch})" in debugger("tile focus")
        assert debugger.column("--thread 3 step") == [step]
    assert "matched" not in debugger.resume()


def test_replays_of_a_graph_count(load):
    debugger = load("numbered.cu")
    debugger(f"tile break {numbered('FIRST')} --launch 7-8 --tile 0")
    assert "launch 7 of first" in debugger.run("4")
    assert debugger.column("--thread 0 step") == [-2]
    assert "launch 8 of first" in debugger.resume()
    assert debugger.column("--thread 0 step") == [-1]


def test_a_shared_function_is_chosen_by_its_kernel(load):
    debugger = load("numbered.cu")
    chosen = "--in-kernel second --launch 0-4:2 --tile 3 --thread 0"
    debugger(f'tile trace {chosen} {numbered("SHARED")} "step=%d", step')
    assert re.findall(r"step=(-?\d+)", debugger.run("8")) == ["1", "5", "-1"]


def test_a_launch_that_never_came_is_explained(load):
    debugger = load("numbered.cu")
    debugger(f"tile break {numbered('SECOND')} --launch 8")
    debugger(f"tile break {numbered('FIRST')} --launch 8 --tile 9")
    shown = debugger.run("4")
    assert "never hit. The kernel second had only 5 launches, numbered 0-4." in shown
    assert shown.count("had only") == 1 and "no chosen thread passed it" in shown


def test_only_numbers_name_launches(load):
    debugger = load("numbered.cu")
    for wrong in ["1,2", "flagged", "9-3", "last"]:
        assert "not a set of launches" in debugger.error(f"tile break first --launch {wrong}")
