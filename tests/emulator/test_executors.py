"""The light executor gives what the scheduler gives, on however many cores."""

import os
import pty
import re
import resource
import select
import subprocess

import pytest
from race_cases import run

from harness import at, emulated

SOURCE = "executors.cu"
SCHEDULER = {"TILESCOPE_LINES": "1"}
WAYS = [{"TILESCOPE_CORES": "1"}, {"TILESCOPE_CORES": "4"}, SCHEDULER]
SUMS = 200 * (sum(range(128)) + 48)


@pytest.fixture(scope="module")
def program():
    return emulated(SOURCE, "-O3", "-lineinfo", "-arch=sm_90")


@pytest.mark.parametrize(
    ("scenario", "result"),
    [
        ("sums", SUMS),
        ("producer", 3 * sum(range(10)) * sum(range(32))),
        ("ring", 25 * 32 * (1 + 9 + 1 + 11)),
        ("counts_in_memory", 200000),
        ("subnormal", 6),
    ],
)
def test_every_executor_gives_the_result_and_finds_no_race(program, scenario, result):
    races = {"TILESCOPE_RACES": "1"}
    for way in [*WAYS, races, {**races, "TILESCOPE_SEED": "1"}]:
        ended = run(program, scenario, **way)
        assert (ended.stdout, ended.stderr) == (f"cudaSuccess: {result}\n", ""), way


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        ("overrun", "Thread (5,0,0) of tile (300,0,0) faulted with an illegal address"),
        ("overrun", "offset 128 of the 128-byte __shared__ variable cells, past its end"),
        ("insist", "block: [300,0,0], thread: [5,0,0] Assertion"),
        ("speak", "tile 300\ntile 301\ntile 302\ntile 303\n"),
        ("stuck", "32 of 64 threads (the first is 0) wait at barrier 1, which expects 64"),
        ("stuck", "36 of a launch's 400 tiles cannot begin"),
        (
            "use_after_free",
            f"{at(SOURCE, 'FREED')}. It is a write of 4 bytes at offset 0 of the freed",
        ),
        ("lost_peer", "rank 1, which its cluster has lost, since that tile has exited"),
        (
            "circles",
            "Deadlock. The host waits for the device, where no thread can go on.\n  Tile 300",
        ),
    ],
)
def test_what_goes_wrong_is_told_in_the_same_words(program, scenario, words):
    for way in WAYS:
        ended = run(program, scenario, **way)
        assert words in ended.stdout + ended.stderr, way
        assert (ended.stdout + ended.stderr).count("Assertion") <= 1


@pytest.mark.parametrize("scenario", ["threads", "fork"])
def test_tiles_run_on_as_many_cores_as_asked_for(program, scenario):
    for cores in "1", "3":
        ended = run(program, scenario, TILESCOPE_CORES=cores)
        assert ended.stdout == f"{cores} threads, cudaSuccess: {2 * SUMS}\n"
    assert "Give a number from 1 to 256" in run(program, scenario, TILESCOPE_CORES="0").stderr


@pytest.mark.parametrize("way", WAYS[1:])
def test_two_gigabytes_of_addresses_are_enough(program, way):
    output = subprocess.check_output(
        [program, "sums"],
        env={**os.environ, **way},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
        timeout=60,
    )
    assert output.decode() == f"cudaSuccess: {SUMS}\n"


def test_a_long_launch_shows_progress_on_a_terminal(program):
    child, terminal = pty.fork()
    if not child:
        os.execve(program, [program, "slow"], {**os.environ, "TILESCOPE_CORES": "1"})
    try:
        assert select.select([terminal], [], [], 60)[0]
        shown = os.read(terminal, 200).decode()
    finally:
        os.kill(child, 9)
        os.waitpid(child, 0)
        os.close(terminal)
    assert re.match(rf"\rtilescope: slow has done [1-9]\d* of {1 << 30} tiles in \d+ s", shown)
