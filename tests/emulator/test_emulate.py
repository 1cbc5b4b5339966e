"""`tilescope emulate`, on what nvcc built for a GPU."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, at, source_path, toolkit_of

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")

TILESCOPE = BUILD / "tilescope"
SOURCE = source_path("emulate/program.cu")
SUM = "launch 1\ncudaSuccess 30\n"
RELEASES = "cudaSuccess 1 9 232448 1\n"
STORE = Path(at("emulate/program.cu", "STORE")).name


def build(folder, nvcc):
    """One object, linked by g++ with each runtime, as a program and as a library."""
    command = [nvcc, "-arch=compute_80", "-lineinfo", "-Xcompiler=-fPIC", "-c", SOURCE]
    subprocess.run(command, cwd=folder, check=True)
    libraries = next(toolkit_of(nvcc).glob("lib*/libcudart.so")).parent
    link = ["g++", "program.o", f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
    for runtime, name in [("static", "-lcudart_static"), ("shared", "-lcudart")]:
        for output in [[runtime], [f"lib{runtime}.so", "-shared"]]:
            command = [*link, name, "-ldl", "-lrt", "-pthread", "-o", *output]
            subprocess.run(command, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built"), "nvcc")


@pytest.fixture
def tilescope(tmp_path):
    def run(*words, **variables):
        own = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "TMPDIR": str(tmp_path), **variables}
        environment = {**os.environ, **own}
        return subprocess.run(
            [TILESCOPE, *words], env=environment, capture_output=True, text=True, timeout=60
        )

    return run


def outcome(result):
    return result.returncode, result.stdout, result.stderr


def cached(folder):
    return sorted((folder / "cache/tilescope/kernels").iterdir())


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_a_program_runs_with_either_runtime(built, tilescope, runtime):
    assert outcome(tilescope("emulate", built / runtime, "sum")) == (0, SUM, "")
    assert outcome(tilescope("emulate", "--", built / runtime, "releases")) == (0, RELEASES, "")


@pytest.mark.skipif("NVCC_12" not in os.environ, reason="NVCC_12 does not name that compiler")
def test_cuda_12(tilescope, tmp_path):
    build(tmp_path, os.environ["NVCC_12"])
    for runtime in ["static", "shared"]:
        assert outcome(tilescope("emulate", tmp_path / runtime, "sum")) == (0, SUM, "")
        assert outcome(tilescope("emulate", tmp_path / runtime, "releases")) == (0, RELEASES, "")


def test_each_library_that_python_loads_has_its_own_variables(built, tilescope):
    script = """if True:
        import ctypes, _ctypes, sys
        for path in sys.argv[1:]:
            library = ctypes.CDLL(path)
            library.perform(b"sum")
            _ctypes.dlclose(library._handle)
    """
    libraries = [built / f"lib{name}.so" for name in ("static", "shared", "static")]
    result = tilescope("emulate", sys.executable, "-c", script, *libraries)
    assert outcome(result) == (0, SUM * 3, "")


def test_a_library_that_the_program_links(built, tilescope, tmp_path):
    text = 'int perform(const char *); int main(void) { return perform("sum"); }'
    command = ["gcc", "-xc", "-", "-xnone", built / "libstatic.so", "-o", tmp_path / "program"]
    subprocess.run(command, input=text, text=True, check=True)
    assert outcome(tilescope("emulate", tmp_path / "program")) == (0, SUM, "")


@pytest.mark.skipif(not shutil.which("cmake"), reason="there is no cmake")
def test_cmake_with_separate_compilation(tilescope, tmp_path):
    (tmp_path / "twice.cu").write_text("__device__ int twice(int n) { return 2 * n; }")
    (tmp_path / "main.cu").write_text(
        "#include <stdio.h>\n__device__ int twice(int);\n"
        '__global__ void show() { printf("%d\\n", twice(21)); }\n'
        "int main() { show<<<1, 1>>>(); return cudaDeviceSynchronize(); }"
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nset(CMAKE_CUDA_ARCHITECTURES 80)\n"
        "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\nproject(job CUDA)\n"
        "add_executable(job main.cu twice.cu)\n"
    )
    for words in (["-GNinja", "."], ["--build", "."]):
        subprocess.run(["cmake", *words], cwd=tmp_path, check=True)
    assert outcome(tilescope("emulate", tmp_path / "job")) == (0, "42\n", "")


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_a_missing_function_fails_with_a_sentence(built, tilescope, runtime):
    result = tilescope("emulate", built / runtime, "lack")
    assert result.stdout == "cudaErrorNotSupported\n"
    assert result.stderr == "Tilescope's emulator does not support cudaDestroyExternalMemory.\n"


def test_races_are_found_on_request(built, tilescope):
    assert outcome(tilescope("emulate", built / "static", "race")) == (0, "", "")
    result = tilescope("emulate", "--races", built / "static", "race")
    assert result.returncode == 99 and STORE in result.stderr


def test_a_stripped_program_needs_the_shared_runtime(built, tilescope, tmp_path):
    for runtime in ["static", "shared"]:
        subprocess.run(["strip", built / runtime, "-o", tmp_path / runtime], check=True)
    assert outcome(tilescope("emulate", tmp_path / "shared", "sum")) == (0, SUM, "")
    result = tilescope("emulate", tmp_path / "static", "sum")
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert "-cudart shared" in result.stderr


def test_a_program_without_ptx(tilescope, tmp_path):
    command = ["nvcc", "-arch=compute_80", "-code=sm_80", SOURCE, "-o", tmp_path / "program"]
    subprocess.run(command, check=True)
    result = tilescope("emulate", tmp_path / "program", "sum")
    assert (result.returncode, result.stdout) == (1, "cudaErrorNoKernelImageForDevice 0\n")
    assert result.stderr.count("code=compute_90") == 1
    checked = tilescope("emulate", "--json", "/dev/stdout", tmp_path / "program", "sum")
    assert checked.returncode == 2 and '"kind": "not-checked"' in checked.stdout


def test_a_second_start_translates_nothing(built, tilescope, tmp_path):
    def files():
        return [(each, each.stat().st_ino, each.stat().st_mtime_ns) for each in cached(tmp_path)]

    together = 'for each in 1 2 3; do "$0" sum & done; wait'
    result = tilescope("emulate", "sh", "-c", together, built / "static")
    assert sorted(result.stdout.splitlines()) == sorted(SUM.splitlines() * 3)
    first = files()
    assert tilescope("emulate", built / "static", "sum").stdout == SUM
    assert len(first) == 1 and files() == first


def test_a_damaged_translation_is_made_again(built, tilescope, tmp_path):
    tilescope("emulate", built / "static", "sum")
    cached(tmp_path)[0].write_text("damaged")
    assert outcome(tilescope("emulate", built / "static", "sum")) == (0, SUM, "")


def test_the_cache_drops_what_was_used_longest_ago(built, tilescope, tmp_path):
    folder = tmp_path / "cache/tilescope/kernels"
    folder.mkdir(parents=True)
    for used, name in enumerate(["old.so", "recent.so"]):
        with (folder / name).open("w") as file:
            file.truncate(300 << 20)
        os.utime(folder / name, (used, used))
    tilescope("emulate", built / "static", "sum")
    assert (folder / "recent.so").exists() and not (folder / "old.so").exists()


def test_a_cache_that_cannot_be_written(built, tilescope, tmp_path):
    (tmp_path / "cache").write_text("This is no folder.")
    assert outcome(tilescope("emulate", built / "static", "sum")) == (0, SUM, "")
    assert [each.name for each in tmp_path.iterdir()] == ["cache"]


def test_bad_commands(tilescope):
    assert "Name the program" in tilescope("emulate", "--races").stderr
    assert "no option --fast" in tilescope("emulate", "--fast", "true").stderr
    assert tilescope("emulate", "/no/such/program").returncode == 127
    assert tilescope("emulate", "sh", "-c", "exit 7").returncode == 7


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="there is a GPU")
def test_run_emulates_where_there_is_no_gpu(built, tilescope):
    said = "tilescope: There is no GPU, so the kernels run on the CPU emulator.\n"
    assert outcome(tilescope("run", built / "static", "sum")) == (0, SUM, said)
    assert outcome(tilescope("run", "--nan", built / "static", "sum")) == (0, SUM, said)
    refused = tilescope("run", "--keep", built / "kept", built / "static", "sum")
    assert refused.returncode == 2 and "no dumps for --keep" in refused.stderr


def test_run_stops_at_the_first_nan(built, tilescope):
    def run(deed, marker):
        result = tilescope("run", "--nan", "--json", built / "static", deed, TILESCOPE_EMULATE="1")
        *printed, report = result.stdout.splitlines()
        assert result.returncode == 99 and json.loads(report)["reason"] == "nan"
        before, after = result.stderr.split(Path(at("emulate/program.cu", marker)).name)
        return printed, before, after

    printed, before, after = run("made", "DIVIDE")
    assert printed == ["launch 1"]
    assert "Thread (5,0,0) of tile (1,0,0) has made a NaN at " in before
    assert after == ", in a division. This is launch 1 of divide.\n"
    assert "has used a NaN that came in from memory" in run("used", "TWICE")[1]
    assert tilescope("run", built / "static", "made", TILESCOPE_EMULATE="1").returncode == 0


@pytest.mark.parametrize("reason", ["fault", "hang"])
def test_run_tells_what_the_emulator_found(built, tilescope, reason):
    result = tilescope("run", "--json", built / "static", reason, TILESCOPE_EMULATE="1")
    assert result.returncode == 99 and json.loads(result.stdout)["reason"] == reason
    assert "program.cu:" in result.stderr


@pytest.mark.parametrize("lines", ["0", "1"])
@pytest.mark.parametrize("deed, kernel", [("count", "count"), ("crowd", "store")])
def test_run_ends_a_kernel_at_the_time_limit(built, tilescope, deed, kernel, lines):
    command = ["run", "--json", "--hang", "0.3", built / "static", deed]
    result = tilescope(*command, TILESCOPE_EMULATE="1", TILESCOPE_LINES=lines)
    assert result.returncode == 99 and json.loads(result.stdout)["reason"] == "hang"
    assert f"tilescope: {kernel} has not finished in 0.3 s." in result.stderr
    if deed == "count":
        assert "Tile 2: at " in result.stderr and "program.cu:" in result.stderr
        assert "2 of 2 threads (the first is 0) are running." in result.stderr


def test_run_lets_a_kernel_end_within_the_time_limit(built, tilescope):
    result = tilescope("run", "--hang", "600", built / "static", "sum", TILESCOPE_EMULATE="1")
    assert (result.returncode, result.stdout) == (0, SUM)
