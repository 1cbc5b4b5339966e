import functools
import json
import os
import random
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

from harness import BUILD, CUDA_GDB, Debugger, at, emulated, line_of, other_debugger, source_path

SOURCE, HEADER = "unbound.cu", "unbound.h"
DEBUG = "-arch=sm_90 -g -G"
ONLY_PTX = "-gencode arch=compute_80,code=compute_80"
FATBIN_MAGIC = struct.pack("<IHH", 0xBA55ED50, 1, 16)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Compiles once for each set of flags."""
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")

    @functools.lru_cache(maxsize=None)
    def run(flags):
        output = tmp_path_factory.mktemp("é x") / "program"
        subprocess.run(["nvcc", *flags.split(), source_path(SOURCE), "-o", output], check=True)
        return output

    return run


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    library = folder / "libcuda.so.590.1"
    source = Path(__file__).with_name("fake_driver.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    shutil.copy(library, folder / "libcudadebugger.so.590.1")
    for name in "libcuda", "libcudadebugger":
        (folder / f"{name}.so.1").symlink_to(f"{name}.so.590.1")
    return folder


def by_id(report):
    return {check["id"]: check for check in report["checks"]}


def tilescope(*arguments, **environment):
    environment = {**os.environ, **{name: str(value) for name, value in environment.items()}}
    command = [BUILD / "tilescope", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=30)


@pytest.fixture
def doctor(driver):
    """The shell form. Unless a test names a debugger there is none, which saves starting it."""

    def run(*arguments, **environment):
        environment = {"LD_LIBRARY_PATH": driver, "CUDA_GDB": "/absent", **environment}
        result = tilescope("doctor", "--json", *arguments, **environment)
        report = json.loads(result.stdout)
        assert (report["schema"], report["command"]) == (1, "doctor")
        assert result.returncode == any(check["status"] == "fail" for check in report["checks"])
        return by_id(report)

    return run


def expect(check, status, words):
    assert check["status"] == status and words in check["message"], check


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_a_healthy_machine(doctor, build):
    checks = doctor(build(DEBUG), CUDA_GDB=CUDA_GDB)
    assert {"python", "gpu", "architecture", "device-debug-info"} <= checks.keys()
    assert "fail" not in [check["status"] for check in checks.values()]
    expect(checks["python"], "ok", "Tilescope loads")
    expect(checks["driver"], "ok", "590.1 supports CUDA 13.1")
    expect(checks["sources"], "ok", "source file")
    assert "Fake GPU (sm_90)" in checks["gpu"]["message"]


@pytest.mark.parametrize(("source", "is_tritons"), [("model.py", True), ("model.cu", False)])
def test_triton_gets_its_own_advice(doctor, tmp_path, source, is_tritons):
    if not shutil.which("ptxas"):
        pytest.skip("there is no ptxas")
    (tmp_path / "a.ptx").write_text(
        f'.version 8.0\n.target sm_90\n.address_size 64\n.file 1 "{source}"\n'
        ".visible .entry scale(.param .u64 .ptr .global .align 1 out) .reqntid 128 {\n"
        ".loc 1 7 0\nret;\n}\n"
    )
    subprocess.run(["ptxas", "-arch=sm_90", "-lineinfo", "a.ptx"], cwd=tmp_path, check=True)
    advice = doctor(tmp_path / "elf.o")["device-debug-info"]["message"]
    assert ("LLVM_EXTRACT_DI_LOCAL_VARIABLES=1" in advice) == is_tritons != ("-G" in advice)


def test_without_a_program_its_checks_are_unknown(doctor):
    checks = doctor()
    expect(checks["architecture"], "warn", "Unknown")
    expect(checks["device-debug-info"], "warn", "tilescope doctor PROGRAM")


@pytest.mark.parametrize(
    "text, check, words",
    [
        ("echo 'NVIDIA (R) cuda-gdb 13.0'", "python", "libpython"),
        ("echo 'NVIDIA (R) cuda-gdb 13.0 tilescope-python 3.6'", "python", "3.8 or later"),
        ("echo 'NVIDIA (R) cuda-gdb 13.0 tilescope-python 3.9'", "python", "does not load"),
        ("echo 'GNU gdb 13.1'", "debugger", "is not cuda-gdb"),
        ("echo 'libncursesw.so.5: not found' >&2; exit 127", "debugger", "libncursesw.so.5"),
        ("sleep 60", "debugger", "no answer in 0.5 s"),
    ],
)
def test_a_broken_debugger(doctor, tmp_path, text, check, words):
    debugger = script(tmp_path / "cuda-gdb", text)
    expect(doctor(CUDA_GDB=debugger, TILESCOPE_DOCTOR_TIMEOUT=0.5)[check], "fail", words)


def test_a_debugger_without_python(doctor):
    checks = doctor(CUDA_GDB=other_debugger("CUDA_GDB_WITHOUT_PYTHON"))
    expect(checks["debugger"], "ok", "cuda-gdb 13.2.")
    expect(checks["python"], "fail", "cuda-gdb=13.2.20=py312*")


def test_a_later_debugger_is_no_fault(doctor, tmp_path):
    later = script(tmp_path / "cuda-gdb", "echo 'NVIDIA (R) cuda-gdb 14.1'")
    expect(doctor(CUDA_GDB=later)["debugger"], "ok", "tested up to 13.2")


def test_no_debugger(doctor, tmp_path):
    checks = doctor(CUDA_GDB="", PATH=tmp_path)
    expect(checks["debugger"], "fail", "not on the PATH")
    expect(checks["python"], "fail", "no working cuda-gdb")


@pytest.mark.parametrize(
    "fake, check, status, words",
    [
        ({"FAKE_STATUS": 803}, "driver", "fail", "Reboot"),
        ({"FAKE_STATUS": 34}, "driver", "fail", "stub"),
        ({"FAKE_CRASH": 1}, "driver", "fail", "crashed"),
        ({"FAKE_DELAY": 60, "TILESCOPE_DOCTOR_TIMEOUT": 0.5}, "driver", "fail", "no answer"),
        ({"FAKE_STATUS": 100}, "gpu", "fail", "finds no GPU"),
        ({"FAKE_STATUS": 100, "CUDA_VISIBLE_DEVICES": ""}, "gpu", "fail", "CUDA_VISIBLE_DEVICES"),
        ({"FAKE_MODE": 2}, "gpu", "fail", "nvidia-smi -c DEFAULT"),
        ({"FAKE_MPS": 1}, "gpu", "fail", "MPS"),
        ({"FAKE_WATCHDOG": 1, "FAKE_PREEMPTS": 0}, "gpu", "fail", "display"),
        ({}, "managed-memory", "ok", "Supported"),
        ({"FAKE_MANAGED": 0}, "managed-memory", "warn", "cudaMalloc"),
        ({"FAKE_CONCURRENT": 0}, "managed-memory", "warn", "cudaDeviceSynchronize"),
        ({"FAKE_GPUS": 0}, "managed-memory", "warn", "Unknown"),
    ],
)
def test_the_driver_and_gpu(doctor, fake, check, status, words):
    expect(doctor(**fake)[check], status, words)


def test_the_debugger_library(doctor, driver, tmp_path):
    folder = shutil.copytree(driver, tmp_path / "driver", symlinks=True)
    link, other = folder / "libcudadebugger.so.1", folder / "libcudadebugger.so.535.2"
    shutil.copy(link, other)
    link.unlink()
    link.symlink_to(other)
    expect(doctor(LD_LIBRARY_PATH=folder)["debugger-library"], "fail", "driver 590.1")
    other.write_bytes(b"")  # A missing file would let a real driver's library be found instead.
    expect(doctor(LD_LIBRARY_PATH=folder)["debugger-library"], "fail", "libcudadebugger.so.1")


def test_ptrace(doctor, driver):
    expect(doctor(LD_PRELOAD=driver / "libcuda.so.1")["ptrace"], "fail", "`run` will fail")


@pytest.mark.parametrize(
    "flags",
    [
        "-arch=sm_90 -c --compress-mode=none",
        "-arch=sm_90 -c --compress-mode=speed -Xfatbin -compress-all",
        "-arch=sm_100 -c --compress-mode=size -Xfatbin -compress-all",
        "-arch=sm_90 -dc",
        f"{ONLY_PTX} -shared -Xcompiler -fPIC",
        "-arch=sm_90 -cubin",
    ],
)
@pytest.mark.parametrize("level, status", [("-G", "ok"), ("-lineinfo", "warn"), ("-g", "fail")])
def test_device_debug_info(doctor, build, flags, level, status):
    expect(doctor(build(f"{flags} {level}"))["device-debug-info"], status, "-G")


def test_kernels_in_a_library_and_mixed_builds(doctor, build, tmp_path):
    (tmp_path / "main.cu").write_text("__global__ void own() {}\nint main() {}\n")
    shutil.copy(build(f"{ONLY_PTX} -shared -Xcompiler -fPIC -g"), tmp_path / "libplain.so")
    link = f"-L. -lplain -Xlinker --no-as-needed,-rpath,{tmp_path},-lplain"
    subprocess.run(f"nvcc {DEBUG} main.cu {link}".split(), cwd=tmp_path, check=True)
    check = doctor(tmp_path / "a.out")["device-debug-info"]
    expect(check, "warn", "Without debug info: ")
    assert "in libplain.so" in check["message"] and "a.out" not in check["message"]
    expect(doctor(tmp_path / "a.out", FAKE_SM=86)["architecture"], "fail", "own in a.out")


@pytest.mark.parametrize(
    "flags, fake, status, words",
    [
        (DEBUG, {}, "ok", "runs on sm_90"),
        (DEBUG, {"FAKE_SM": 120}, "ok", "compile its PTX for sm_120"),
        (DEBUG, {"FAKE_SM": 86}, "fail", "-arch=sm_86"),
        (DEBUG, {"FAKE_GPUS": 2, "FAKE_SECOND_SM": 75}, "warn", "-arch=sm_75"),
        (DEBUG, {"FAKE_GPUS": 0}, "warn", "unknown"),
        (f"{ONLY_PTX} -c", {}, "ok", "compile its PTX"),
        (f"{ONLY_PTX} -c", {"FAKE_RELEASE": 11080}, "fail", "CUDA 11.8 cannot compile"),
        ("-gencode arch=compute_80,code=sm_80 -c", {"FAKE_SM": 86}, "ok", "runs on sm_86"),
        ("-gencode arch=compute_80,code=sm_80 -c", {}, "fail", "sm_80 only"),
        ("-gencode arch=compute_90a,code=compute_90a -c", {}, "ok", "compute_90a"),
        ("-gencode arch=compute_90a,code=compute_90a -c", {"FAKE_SM": 100}, "fail", "sm_100"),
    ],
)
def test_architecture(doctor, build, flags, fake, status, words):
    expect(doctor(build(flags), **fake)["architecture"], status, words)


def test_versions_that_do_not_fit(doctor, build, tmp_path):
    expect(doctor(build(DEBUG), FAKE_RELEASE=11080)["toolkit"], "fail", "Update the driver")
    old = script(tmp_path / "cuda-gdb", "echo 'NVIDIA (R) cuda-gdb 11.8'")
    checks = doctor(build(DEBUG), CUDA_GDB=old)
    expect(checks["toolkit"], "warn", "cuda-gdb 11.8")
    expect(checks["debugger"], "warn", "12.9")


def test_a_program_without_gpu_code(doctor):
    expect(doctor("sh")["device-debug-info"], "fail", "no GPU code")


def test_bad_arguments(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for arguments, words in [
        ([tmp_path / "absent"], "No such file"),
        ([tmp_path], "not a regular file"),
        ([tmp_path / "pipe"], "not a regular file"),
        ([__file__], "not an ELF file"),
        (["--jsno"], "no option --jsno"),
        (["a", "b"], "one program"),
    ]:
        result = tilescope("doctor", *arguments)
        assert (result.returncode, result.stdout) == (2, "") and words in result.stderr


@pytest.mark.parametrize("mode", ["none", "speed", "size"])
def test_damaged_files(doctor, build, tmp_path, mode):
    whole = build(f"-arch=sm_90 -G -c --compress-mode={mode}").read_bytes()
    start, path = whole.index(FATBIN_MAGIC), tmp_path / "damaged"
    (size,) = struct.unpack_from("<Q", whole, start + 8)

    def examine(offset, replacement):
        path.write_bytes(whole[:offset] + replacement + whole[offset + len(replacement) :])
        return doctor(path)

    # The sizes of the fatbin, of its first image, and of that image unpacked.
    for field in [8, 24] if mode == "none" else [8, 24, 72]:
        for absurd in 1 << 29, 1 << 40, (1 << 64) - 1:
            expect(examine(start + field, struct.pack("<Q", absurd))["program"], "fail", "damaged")
    chance = random.Random(mode)
    for _ in range(20):
        noise = bytes(chance.randrange(256) for _ in range(8))
        assert "architecture" in examine(start + chance.randrange(size), noise)
    path.write_bytes(whole[: start + size // 2])
    expect(doctor(path)["program"], "fail", "Cut short")


@pytest.mark.parametrize("code", ["-arch=sm_90", ONLY_PTX])
def test_moved_sources(doctor, build, tmp_path, code):
    old, new = tmp_path / "vieux é", tmp_path / "new place"
    old.mkdir()
    for name in SOURCE, HEADER:
        shutil.copy(source_path(name), old)
    subprocess.run(f"nvcc {code} -g -G {SOURCE} -o ../program".split(), cwd=old, check=True)
    expect(doctor(tmp_path / "program")["sources"], "ok", "Found")
    old.rename(new)
    expect(doctor(tmp_path / "program")["sources"], "warn", f"{old}/{SOURCE}")
    with Debugger(tmp_path / "program") as debugger:
        debugger("directory")
        assert by_id(debugger.json("doctor"))["sources"]["status"] == "warn"
        assert reason(debugger, at(SOURCE, "COMMENT")) == "no-code"
        debugger(f'set substitute-path "{old}" "{new}"')
        assert by_id(debugger.json("doctor"))["sources"]["status"] == "ok"
        assert reason(debugger, f"'{new}/{SOURCE}':{line_of(SOURCE, 'IDLE')}") == "not-running"


def test_a_file_name_that_nvcc_garbles(doctor, build, tmp_path):
    (tmp_path / "é.cu").write_text("__global__ void work() {}\n")
    subprocess.run(f"nvcc {DEBUG} -cubin é.cu -o cubin".split(), cwd=tmp_path, check=True)
    expect(doctor(tmp_path / "cubin")["sources"], "warn", "Rename é.cu")


def reason(debugger, operand):
    return debugger.json(f"doctor {operand}")["checks"][-1]["reason"]


@pytest.mark.parametrize("flags", [DEBUG, f"{ONLY_PTX} -g -G", "-arch=sm_90 -g -O3 -lineinfo"])
def test_why_a_location_is_unbound(build, flags):
    expected = {
        at(SOURCE, "HOST"): "host-only",
        "main": "host-only",
        at(SOURCE, "COMMENT"): "no-code",
        at(SOURCE, "LEFT_OUT"): "no-code",
        f"{SOURCE}:9999": "no-code",
        at(HEADER, "UNUSED"): "never-instantiated",
        at(HEADER, "MEMBER"): "never-instantiated",
        "unused": "never-instantiated",
        "busy<float>": "never-instantiated",
        "busy<int>": "not-running",
        "deep::idle(int*)": "not-running",
        at(SOURCE, "CALLED"): "not-running",
        f"-source {SOURCE} -line {line_of(SOURCE, 'IDLE')}": "not-running",
        "mistyped": "not-found",
        "mistyped.cu:3": "not-found",
        "*0x10": "not-found",
    }
    with Debugger(build(flags)) as debugger:
        assert {location: reason(debugger, location) for location in expected} == expected
        assert f"is {line_of(SOURCE, 'IDLE')}" in debugger(f"tile doctor {at(SOURCE, 'COMMENT')}")
        assert "No breakpoints" in debugger("info breakpoints")


def test_a_build_without_device_debug_info(build):
    with Debugger(build("-arch=sm_90 -g")) as debugger:
        for mark in "BUSY", "IDLE", "CALLED":
            assert reason(debugger, at(SOURCE, mark)) == "no-debug-info"
        assert reason(debugger, at(SOURCE, "HOST")) == "host-only"
        assert reason(debugger, at(HEADER, "UNUSED")) == "never-instantiated"


def test_breakpoints_through_a_run(build):
    def reasons():
        checks = debugger.json("doctor")["checks"]
        return {check["id"]: check["reason"] for check in checks if "reason" in check}

    with Debugger(build(DEBUG)) as debugger:
        for location in at(SOURCE, "END"), at(SOURCE, "IDLE"), "unused", "busy":
            debugger(f"break {location}")
        debugger("disable 4")
        always = {"breakpoint-3": "never-instantiated", "breakpoint-4": "disabled"}
        assert reasons() == {"breakpoint-1": "host-only", "breakpoint-2": "not-running", **always}
        assert "Breakpoint 1" in debugger("run")
        assert reasons() == {"breakpoint-2": "never-launched", **always}
        assert reason(debugger, "1") == "hit"
        debugger("python gdb.events.exited.connect(lambda _: gdb.execute('tile doctor 2'))")
        assert "kernel was never launched" in debugger("continue")
        assert reasons() == {"breakpoint-2": "never-launched", **always}


def test_the_programs_environment_and_ctrl_c(driver):
    with Debugger() as debugger:
        debugger(f"set environment LD_LIBRARY_PATH {driver}")
        assert "Fake GPU" in by_id(debugger.json("doctor"))["gpu"]["message"]
        assert "libcuda" not in Path(f"/proc/{debugger.process.pid}/maps").read_text()
        debugger("set environment FAKE_DELAY 60")
        began = time.monotonic()
        debugger.send("tile doctor")
        time.sleep(1)
        debugger.process.send_signal(signal.SIGINT)
        debugger.read()
        assert time.monotonic() - began < 10 and debugger.value("6 * 7") == "42"


def test_bad_operands():
    with Debugger() as debugger:
        assert "no breakpoint 7" in debugger.error("tile doctor 7")
        assert "file PROGRAM" in debugger.error("tile doctor work")
        for operand in "a.cu:", ":3", "a.cu:0", "a.cu:99999999999", "'", "()", "-line":
            assert "not a location" in debugger.error(f"tile doctor {operand}")


def test_a_core_dump(dump):
    debugger = dump("missing_warps")
    checks = by_id(debugger.json(f"doctor {at('hangs.cu', 'LATE_WARP')}"))
    expect(checks["gpu"], "ok", "(sm_90)")
    expect(checks["device-debug-info"], "ok", "-G")
    assert checks["location"]["reason"] == "bound" and "driver" not in checks
    for name, status in ("missing_warps_lineinfo", "warn"), ("missing_warps_bare", "fail"):
        expect(by_id(dump(name).json("doctor"))["device-debug-info"], status, "-G")


def test_an_emulated_program_needs_no_gpu():
    program = emulated(SOURCE)
    result = subprocess.run([BUILD / "tilescope", "doctor", "--json", program], capture_output=True)
    assert result.returncode == 0
    assert [check["id"] for check in json.loads(result.stdout)["checks"]] == ["emulator", "ptrace"]
    reasons = {
        at(SOURCE, "IDLE"): "bound",
        at(SOURCE, "HOST"): "host-only",
        at(SOURCE, "LEFT_OUT"): "no-code",
        at(HEADER, "UNUSED"): "never-instantiated",
        "nonesuch": "not-found",
    }
    with Debugger(program, executable="gdb") as debugger:
        found = {each: debugger.json(f"doctor {each}")["checks"][-1]["reason"] for each in reasons}
    assert found == reasons
