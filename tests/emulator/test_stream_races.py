"""Operations that nothing orders, and their mended twins."""

import re

import pytest
from race_cases import marked_lines, run

from harness import Debugger, emulated, line_of, source_path

SOURCE = "races/operations.cu"
MARKS = marked_lines(SOURCE)
CASES = re.findall(r"^    CASE\((\w+)\)", source_path(SOURCE).read_text(), re.MULTILINE)
HOST_LINE = r"^(?:  cu\w+ \w+ it|    in kernel .*?, launched) at operations.cu:(\d+)"


def program():
    return emulated(SOURCE, "--races", "-rdc=true")


def result_of(*arguments, **environment):
    return run(program(), *arguments, TILESCOPE_DEVICES="2", **environment)


@pytest.mark.parametrize("case", CASES)
def test_a_missing_order_is_one_finding_and_its_twin_none(case):
    for seed in ({}, {"TILESCOPE_SEED": "1"}):
        mended = result_of("mended", case, **seed)
        assert (mended.stderr, mended.stdout, mended.returncode) == ("", "cudaSuccess\n", 0)
        if case not in MARKS:
            continue
        racy = result_of("racy", case, **seed)
        kind = "uninitialised-read" if case == "unwritten" else "stream-race"
        assert re.findall(r"^tilescope: (\S+) on", racy.stderr, re.MULTILINE) == [kind]
        assert list(map(int, re.findall(HOST_LINE, racy.stderr, re.MULTILINE))) == MARKS[case]
        assert (racy.stdout, racy.returncode) == ("cudaSuccess\n", 1)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("two_streams", "cudaEventRecord on stream 1 .*cudaStreamWaitEvent on stream 2"),
        ("one_byte", r"offset 6 of the 256-byte(.*\n)+  cudaMemsetAsync writes it"),
        ("columns", r"offset 4 of(.*\n)+  cudaMemcpy2DAsync writes it"),
        ("many_chunks", "offset 100 of"),
        ("constant", r"on factors\[0\]"),
        ("pageable_copy", "this cudaMemcpy may return before its bytes have arrived"),
        ("two_devices", "on the default stream of device 1"),
        ("before_allocation", "cudaMallocAsync allocates it"),
        ("free_does_not_wait", r"cudaFree frees it(.*\n)+.*cudaStreamSynchronize"),
        ("branches", "cudaGraphAddDependencies"),
        ("children", "cudaStreamTailLaunch"),
    ],
)
def test_a_finding_names_the_place_and_the_remedy(case, words):
    assert re.search(words, result_of("racy", case).stderr)


def test_a_finding_names_the_thread_of_a_launch_that_has_ended():
    line = line_of(SOURCE, "the store")
    said = result_of("racy", "interleaved").stderr
    assert f"thread 0 of tile 0 writes it at operations.cu:{line}\n" in said


def test_the_kind_can_be_ignored():
    result = result_of("racy", "two_streams", TILESCOPE_RACES_IGNORE="stream-race")
    assert (result.stderr, result.returncode) == ("", 0)


def test_memory_does_not_grow_with_launches_or_streams():
    few, many = (int(result_of("many", count).stdout.split()[0]) for count in ("5000", "25000"))
    assert many - few < 1024


def test_more_unordered_operations_than_are_remembered_is_said_once():
    assert result_of("unordered", "300").stderr.count("races of the oldest are not checked") == 1


def test_a_debugger_stops_at_the_second_operation():
    with Debugger(program(), executable="gdb") as debugger:
        debugger("tile races on")
        assert "stream-race" in debugger("run racy two_streams")
        assert debugger.json("focus")["line"] == line_of(SOURCE, "the load")
        assert "stream-race" in debugger("run racy interleaved")
        assert f"operations.cu:{MARKS['interleaved'][1]}" in debugger("backtrace")
        assert "exited normally" in debugger("continue")
