"""The host's own accesses: to device memory, and to memory that it has not waited for."""

import re
import signal

import pytest
from race_cases import run

from conformance.hosts import debugger_for
from harness import at, emulated, line_of

SOURCE = "races/host.cu"
RACES = {"TILESCOPE_RACES": "1"}


def place(mark):
    return at(SOURCE, mark).removeprefix("races/")


@pytest.fixture(scope="module")
def program():
    return emulated(SOURCE, "-arch=sm_90")


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("write", f"writes device memory at {place('WRITE')}"),
        ("write", "offset 12 of the 262144-byte allocation"),
        ("write", f"made at {place('MADE')}.\n  Copy the data with cudaMemcpy"),
        ("after_many_launches", f"reads device memory at {place('AFTER_MANY')}"),
        ("by_memcpy", f"reads device memory at {place('BY_MEMCPY')}"),
        ("result", f"writes device memory at {place('RESULT')}"),
        ("freed", "of the freed 262144-byte allocation"),
        ("heap", "of the 4-byte allocation"),
    ],
)
def test_the_host_dies_in_device_memory(program, case, words):
    ended = run(program, case)
    assert ended.returncode == -signal.SIGSEGV and words in ended.stderr


def test_a_programs_own_handler_gets_the_fault(program):
    ended = run(program, "own_handler")
    assert (ended.returncode, ended.stdout) == (0, "recovered\n")
    assert "reads device memory" in ended.stderr


def test_the_hosts_float_modes_and_the_devices_are_apart(program):
    ended = run(program, "floats")
    assert (ended.returncode, ended.stdout) == (0, "7fffffff 3eaaaaab 400000 7f800000\n")


@pytest.mark.parametrize(
    "case",
    [
        "managed",
        "variable",
        "download",
        "staging",
        "input",
        "one_byte",
        "memcpy",
        "fwrite",
        "read",
        "printf",
        "registered",
        "free",
        "sum",
        "event",
        "callback",
    ],
)
def test_a_race_is_found_at_its_line_and_not_when_mended(program, case):
    racy, mended = run(program, case, **RACES), run(program, case, "mended", **RACES)
    assert (mended.returncode, mended.stderr) == (0, "")
    assert racy.returncode == 1 and "found 1 hazard." in racy.stderr
    assert re.search(rf"(?s)host-race.*the host \w+ it at {place(case)}\b", racy.stderr)


def test_a_finding_has_both_sides_and_the_remedy(program):
    said = run(program, "managed", **RACES).stderr
    assert place("FILL") in said and place("LAUNCH") in said and "thread 31" in said
    assert "Wait for stream 1 first, with cudaStreamSynchronize" in said


@pytest.mark.parametrize("case", ["flag", "handshake", "same_page"])
def test_correct_programs_are_silent(program, case):
    ended = run(program, case, **RACES)
    assert (ended.returncode, ended.stderr) == (0, "")


@pytest.mark.parametrize("kind", ["gdb", "cuda-gdb", "lldb"])
def test_debuggers_show_only_the_programs_own_faults(program, kind):
    with debugger_for(kind, program) as debugger:
        debugger("tile races on")
        debugger.break_at(place("BESIDE"))
        debugger.run("managed")
        assert debugger.value("device[3]") == "0" and debugger.value("managed[3]") == "7"
        stepped = debugger("next")
        assert "SIGSEGV" not in stepped and f"{line_of(SOURCE, 'BESIDE') + 1}" in stepped
        debugger.delete_breakpoints()
        debugger.break_at(place("event"))
        debugger.run("event")
        stop = debugger("next")
        assert "host-race" in stop and place("event") in stop and "SIGSEGV" not in stop
        assert place("event") in debugger("frame info" if kind == "lldb" else "frame")
        debugger.delete_breakpoints()
        assert "exited" in debugger.resume()
        stop = debugger.run("null")
        assert "SIGSEGV" in stop and place("NULL") in stop and "device memory" not in stop
        stop = debugger.run("write")
        assert "host touches device memory" in stop and f"made at {place('MADE')}" in stop
