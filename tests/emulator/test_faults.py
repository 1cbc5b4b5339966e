"""Overruns of local memory, misalignment, absent lanes and calls that fail."""

import json
import re

import pytest
from race_cases import run

from harness import BUILD, Debugger, emulated, line_of

UNDEFINED = "races/undefined.cu"
REFUSALS = "refusals.cu"
BUILDS = {"debug": ("-G",), "optimised": ("-O3", "-lineinfo")}


@pytest.fixture(params=BUILDS)
def build(request):
    return request.param


def launch(build, kernel, threads=32, **environment):
    program = emulated(UNDEFINED, "--races", "-arch=sm_90", *BUILDS[build])
    return run(program, kernel, str(threads), **environment)


def place(mark, source=UNDEFINED):
    return f"{source.rpartition('/')[2]}:{line_of(source, mark)}"


@pytest.mark.parametrize(
    ("kernel", "mark", "element", "offset"),
    [
        ("past", "past", "a[4]", 16),
        ("before", "before", "b[-1]", -4),
        ("far", "far", "a[400000]", 1600000),
        ("rows", "rows", "grid[2][1]", 36),
        ("in_callee", "fill", "a[4]", 16),
        ("into_neighbour", "put", "a[12]", 48),
        ("through_memory", "put_through", "a[4]", 16),
    ],
)
def test_an_access_past_a_local_array_faults(build, kernel, mark, element, offset):
    result = launch(build, kernel, 1)
    assert (result.returncode, result.stdout) == (1, "cudaErrorIllegalAddress 0\n")
    assert f"at {place(mark)}." in result.stderr and f" in {kernel}, " in result.stderr
    assert (f"at {element} of" if build == "debug" else f"at offset {offset} of") in result.stderr


def test_a_variable_is_gone_once_its_function_returns(build):
    words = launch(build, "returned", 1).stderr
    assert place("returned") in words and "no variable of a function that is running" in words


@pytest.mark.parametrize("seed", ["", "1"])
@pytest.mark.parametrize(
    ("kernel", "threads", "answer"),
    [("good_locals", 1, 64), ("good_matrix", 32, 0), ("good_shuffles", 32, 270)],
)
def test_correct_idioms_are_silent(build, kernel, threads, answer, seed):
    result = launch(build, kernel, threads, TILESCOPE_SEED=seed)
    assert (result.stdout, result.stderr) == (f"cudaSuccess {answer}\n", "")


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        ("vector_in_local", "a multiple of 16, at .* local"),
        ("vector_in_shared", "a multiple of 16, at offset 4 of the 32-byte __shared__"),
        ("async_copy", "a multiple of 16, at offset 8 of the 4096-byte device"),
        ("matrix_start", "a multiple of 16, at offset 4 of the 4096-byte device"),
        ("matrix_stride", "stride of 17 elements is 68 bytes and must be a multiple of 16"),
    ],
)
def test_a_misaligned_access_names_the_alignment(build, kernel, words):
    result = launch(build, kernel)
    assert result.stdout == "cudaErrorMisalignedAddress 0\n"
    assert re.search(words, result.stderr)


def test_a_wild_address_is_told_by_its_allocation(build):
    words = launch(build, "below_zero", 1).stderr
    assert f"{4 * (2**32 - 1) - 4096} bytes past the end of the 4096-byte device" in words
    assert f"(allocated at {place('allocation')}), which fits an unsigned 32-bit index" in words


@pytest.mark.parametrize(
    ("kernel", "use"),
    [
        ("stored", "stores"),
        ("added", "uses .* in an atomic"),
        ("indexed", "uses .* as an address"),
        ("branched", "branches"),
        ("printed", "prints"),
        ("passed_on", "stores"),
        ("kept", "stores"),
        ("chosen", "stores"),
        ("voted", "stores"),
    ],
)
def test_a_use_of_an_absent_lanes_value_is_found(build, kernel, use):
    words = launch(build, kernel).stderr
    assert words.count("absent-lane") == 1 and "is not in the mask" in words
    assert re.search(rf"shuffles from lane \d+ with the mask 0x0000ffff at {place('down')}", words)
    assert re.search(rf"{use}.* at {place(kernel)}\b", words)


@pytest.mark.parametrize(
    ("kernel", "threads", "reason"),
    [("exited", 32, "has exited"), ("short_tile", 20, "lane 31 is beyond the tile's last thread")],
)
def test_it_says_why_a_lane_is_absent(build, kernel, threads, reason):
    assert reason in launch(build, kernel, threads, TILESCOPE_SEED="3").stderr


def test_a_debugger_stops_at_the_use_and_at_the_overrun():
    program = emulated(UNDEFINED, "--races", "-arch=sm_90", *BUILDS["debug"])
    with Debugger(program, executable="gdb") as debugger:
        debugger("tile races on")
        assert "absent-lane" in debugger("run stored 32")
        assert place("stored") in debugger("frame")
        assert "a[4]" in debugger("run in_callee 1")
        debugger("up")
        assert "{0, 1, 2, 3}" in debugger("print b")


REASONS = {
    "threads": "cudaErrorInvalidValue: plain .* 2048 threads, and the limit is 1024",
    "depth": "blockDim.z of 65, which must be from 1 to 64",
    "height": "gridDim.y of 65536, which must be from 1 to 65535",
    "empty": "gridDim.x of 0",
    "bounds": "256 threads, and its __launch_bounds__ allow 128",
    "opt_in": "49168 bytes .* limit is 49152.*MaxDynamicSharedMemorySize, 49152",
    "shared": "1048576 bytes of dynamic and 16 of static .* allows 232448",
    "cluster": "gridDim.x of 3, which is no multiple of its cluster's 2",
    "cooperative": r"100000 tiles in a cooperative launch, and the device holds \d+",
    "node": "blockDim.x of 2048",
    "direction": "its destination must be on the device",
    "long_copy": "its source is 32 bytes at offset 0 of the 16-byte .* past its end",
    "long_fill": "its destination is 16 bytes at offset 4 of the 16-byte",
    "symbol": "32 bytes at offset 0 of the 16-byte __device__ variable table",
    "twice": rf"\(allocated at {place('allocation', REFUSALS)}, "
    rf"freed at {place('first_free', REFUSALS)}\)",
    "middle": "offset 4 .* Pass the address at which it begins",
    "pinned": "Free it with cudaFreeHost",
}


def refused(scenario):
    return run(emulated(REFUSALS, "-g", "-arch=sm_90"), scenario)


@pytest.mark.parametrize("scenario", REASONS)
def test_a_failed_call_that_nobody_looks_at_is_explained_and_fails_the_program(scenario):
    result = refused(scenario)
    assert re.search(f"at {place(scenario, REFUSALS)} failed .*{REASONS[scenario]}", result.stderr)
    assert result.returncode == 1


def test_a_loop_of_failures_gets_one_message():
    lines = refused("loop").stderr.splitlines()
    assert len(lines) == 2 and "1000 failed calls" in lines[1]


def test_the_report_has_the_calls_that_nobody_looks_at(tmp_path):
    program, report = emulated(REFUSALS, "-g", "-arch=sm_90"), tmp_path / "report.json"
    command = [BUILD / "tilescope", "emulate", "--json", report, program]
    assert run(*command, "handled").returncode == 0
    assert run(*command, "bounds").returncode == 99
    assert re.search(
        r'"failed-call".*__launch_bounds__', json.dumps(json.loads(report.read_text()))
    )


def test_a_program_that_handles_its_errors_keeps_its_status():
    result = refused("handled")
    assert (result.returncode, result.stdout) == (0, "cudaErrorInvalidValue\nrefused\n")
    assert result.stderr.count(" failed with ") == 2
