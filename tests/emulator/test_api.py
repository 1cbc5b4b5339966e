"""The emulator's runtime API."""

import re
import subprocess

import pytest
from api_cases import cases_of, passed
from race_cases import run

from harness import BUILD, emulated, line_of


@pytest.mark.parametrize(("name", "case"), cases_of("memory", "streams", "launches", "graphs"))
def test_the_api_behaves_as_cudas(name, case):
    passed(name, case)


@pytest.mark.parametrize(("name", "case"), cases_of("processes"))
def test_processes_share_memory_and_events(name, case):
    passed(name, case, "--races")


@pytest.mark.parametrize(("name", "case"), cases_of("devices"))
def test_several_devices(name, case, monkeypatch):
    monkeypatch.setenv("TILESCOPE_DEVICES", "3")
    passed(name, case, "--races")


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("peer", r"read by device 1 of the 4-byte .* on device 0, without cudaDeviceEnablePeer"),
        ("pool", r"write by device 1 of .* on device 0, without cudaMemPoolSetAccess"),
        ("variable", r"by device 1 of .* variable total on device 0, where alone the emulator"),
    ],
)
def test_memory_out_of_a_devices_reach_is_a_fault(mistake, words):
    result = run(emulated("device_mistakes.cu"), mistake, TILESCOPE_DEVICES="2")
    assert result.stdout == "cudaSuccess\ncudaErrorIllegalAddress\n"
    assert re.search(words, result.stderr)


@pytest.mark.parametrize("count", ["0", "9", "two"])
def test_a_bad_number_of_devices(count):
    result = run(emulated("device_mistakes.cu"), "peer", TILESCOPE_DEVICES=count)
    assert result.returncode == 1 and "Give a number from 1 to 8." in result.stderr


def test_a_kernel_can_launch_others():
    passed("children", "a_kernel_ends_only_with_its_children", "-rdc=true", "--races")


def test_the_default_stream_can_be_each_threads_own():
    passed("streams", "the_legacy_stream_waits_for_blocking_streams", "--default-stream=per-thread")


def test_a_kernels_output_appears_when_the_host_waits():
    output = passed("launches", "output_appears_when_the_host_waits").stdout
    assert output == "launched\nthread 0 of two\nthread 1 of two\nplain\nwaited\nok\n"


def test_a_failed_assertion_prints_cudas_message():
    assert passed("launches", "a_fault_lasts_until_a_reset").stderr.startswith(
        f"launches.cu:{line_of('api/launches.cu', 'INSIST')}: void insist(int): block: [0,0,0], "
        "thread: [0,3,0] Assertion `threadIdx.y != value` failed.\n"
    )


def test_the_clock_reads_the_same_in_every_run():
    first, second = (passed("launches", "a_loop_on_the_clock_ends").stdout for _ in range(2))
    assert first == second and int(first.split()[0]) > 1000000


def build(folder, name, text):
    (folder / name).write_text(text)
    command = [BUILD / "tilescope", "cc", name, "-o", "program"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)


def test_a_c_file_can_use_the_api(tmp_path):
    text = "#include <cuda_runtime.h>\nint main() { return cudaSetDevice(make_int2(0, 1).y); }"
    assert build(tmp_path, "plain.c", text).returncode == 0
    assert subprocess.run(tmp_path / "program", timeout=60).returncode == 101
