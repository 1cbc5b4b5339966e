"""Emulated programs with no debugger: fairness, determinism, and reports instead of hangs."""

import os
import subprocess

import pytest

from harness import at, emulated


@pytest.fixture(params=[(), ("-O3", "-lineinfo")], ids=["debug", "optimised"])
def run(request):
    program = emulated("schedules.cu", *request.param)

    def run_it(*arguments, **variables):
        environment = {**os.environ, **{f"TILESCOPE_{k}": str(v) for k, v in variables.items()}}
        command = [program, *map(str, arguments)]
        return subprocess.run(command, env=environment, text=True, capture_output=True, timeout=60)

    return run_it


@pytest.mark.parametrize(
    "scenario, result",
    [
        ("locked", 350),
        ("backwards", 6),
        ("whole_grid 64", 64),
        ("pairs", 10),
        ("active", 0x22222222),
        ("cooperative", 300),
        ("count 5000", 10000),
        ("deep 1000", 1000),
        ("host", 42),
        ("thread 50000", 42),
    ],
)
def test_every_order_gives_the_right_result(run, scenario, result):
    for seed in (0, 1, 2):
        ended = run(*scenario.split(), SEED=seed)
        assert (ended.stdout, ended.returncode) == (f"RESULT cudaSuccess: {result}\n", 0)


def test_a_warp_takes_volatile_accesses_in_step(run):
    assert run("in_step").stdout == "RESULT cudaSuccess: 496\n"


def test_a_seed_fixes_the_order(run):
    orders = [run("order", SEED=seed).stdout for seed in (0, 0, 1, 1, 2)]
    assert orders[0] == orders[1] != orders[2] == orders[3] != orders[4]
    assert len({tuple(sorted(order.split())) for order in orders}) == 1


@pytest.mark.parametrize(
    "scenario, mark, words",
    [
        ("missing", "MISSING_BARRIER", "32 of 96 threads (the first is 0) wait at barrier 0"),
        ("missing", "MISSING_SPIN", "64 of 96 threads (the first is 32) poll memory"),
        ("mismatched", "MISMATCHED_SHUFFLE", "16 of 32 threads (the first is 0) wait for lanes"),
        ("endless", "EMPTY_BODY", "2 of 2 threads (the first is 0) are in a loop"),
    ],
)
def test_a_deadlock_is_reported(run, scenario, mark, words):
    ended = run(scenario)
    assert ended.returncode == 1 and f"{at('schedules.cu', mark)}, {words}" in ended.stderr


def test_more_multiprocessors_hold_more_tiles(run):
    assert "1 of a launch's 65 tiles cannot begin" in run("whole_grid", 65).stderr
    assert run("whole_grid", 65, SMS=9).stdout == "RESULT cudaSuccess: 65\n"
    assert "Give a number from 1 to 256" in run("count", 1, SMS="many").stderr
    assert "Give a whole number" in run("count", 1, SEED=-1).stderr


def test_a_stack_overflow_ends_the_launch():
    ended = subprocess.run(
        [emulated("schedules.cu"), "deep", "100000"], text=True, capture_output=True
    )
    assert (
        ended.returncode == 1 and "stack overflow" in ended.stderr and "cudaError" in ended.stdout
    )


def test_a_division_by_zero_is_no_fault_as_on_a_gpu(run):
    assert run("divide").stdout.startswith("RESULT cudaSuccess")


def test_memory_does_not_grow_with_the_grid():
    def peak_kilobytes(tiles):
        child = subprocess.Popen([emulated("schedules.cu"), "count", str(tiles)])
        return os.wait4(child.pid, 0)[2].ru_maxrss

    assert peak_kilobytes(400_000) < peak_kilobytes(100) + 1024
