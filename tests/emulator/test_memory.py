"""The accesses that the emulator refuses, and its atomics."""

import re

import pytest
from race_cases import run

from harness import emulated, line_of

BOUNDS = "races/bounds.cu"
DEVICE = r"400-byte device allocation at 0x\w+"
HOST = "write of 4 bytes in no device allocation"

FAULTS = {
    "past": f"write of 4 bytes at offset 400 of the {DEVICE}, past its end",
    "before": f"at offset -4 of the {DEVICE}, before its start",
    "freed": f"at offset 8 of the freed {DEVICE}",
    "misaligned": f"a misaligned address.* at offset 2 of the {DEVICE}",
    "null": "through a null pointer",
    "atomic": "through a null pointer",
    "stack": HOST,
    "malloc": HOST,
    "global": HOST,
    "memcpy": f"write of 1 byte at offset 400 of the {DEVICE}, past its end",
    "shared": "offset 256 of the 256-byte __shared__ variable s, past its end",
    "dynamic": "offset 32 of the launch's 32 bytes of dynamic shared memory, past its end",
    "variable": "offset 64 of the 64-byte __device__ variable table, past its end",
    "constant": "write of 4 bytes at offset 4 of the 16-byte __constant__ variable weights",
    "heap": "offset 12 of the 12-byte device heap allocation",
    "double_free": "bad free at offset 0 of the freed 12-byte device heap allocation",
}


@pytest.mark.parametrize("scenario", FAULTS)
def test_a_bad_access_faults_and_names_its_memory(scenario):
    result = run(emulated(BOUNDS), scenario)
    error = "MisalignedAddress" if scenario == "misaligned" else "IllegalAddress"
    assert (result.returncode, result.stdout) == (1, f"cudaError{error} 0\n")
    assert re.search(FAULTS[scenario], result.stderr)


def test_a_fault_names_the_thread_and_the_line():
    message = run(emulated(BOUNDS), "past").stderr
    assert "(5,0,0)" in message and f"bounds.cu:{line_of(BOUNDS, 'store')}" in message


def test_last_bytes_literals_vtables_and_the_heap_are_allowed():
    result = run(emulated(BOUNDS), "legal")
    assert (result.stdout, result.stderr) == (f"cudaSuccess {ord('b') + 4 + 4 + 4 + 32}\n", "")


def test_writes_that_change_nothing_do_not_hide_a_deadlock():
    result = run(emulated(BOUNDS), "futile")
    assert result.returncode == 1 and "deadlock" in result.stderr.lower()


def test_atomics_compute_what_cuda_defines():
    result = run(emulated("races/atomics.cu", "--races"))
    assert result.stderr == ""
    assert result.stdout.splitlines() == [
        "64 2016 -2016 -63 5 240 255 64 9 7",
        f"4 6 {2**32 - 1} {-(2**40)} {64 * 2**32} 32 1.5 16 65535",
        "400000",
    ]
