"""The driver API, cuBLAS, and what becomes of NVIDIA's other libraries."""

import os
import subprocess
import sys

import pytest
from race_cases import besides_failed_calls

from harness import BUILD, ROOT

SOURCES = ROOT / "tests/kernels/vendors"
LINKS = BUILD / "emulator/libraries"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("libraries")


def emulate(folder, *command, **environment):
    result = subprocess.run(
        [BUILD / "tilescope", "emulate", *command],
        env={**os.environ, "XDG_CACHE_HOME": str(folder), **environment},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.stdout == "done\n", result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def driver(folder):
    headers = os.environ.get("CUDA_INCLUDE", "/usr/local/cuda/include")
    # A stand-in gives the program the driver's name to look for, as NVIDIA's own stub does.
    stub = ["cc", "-shared", "-xc", "/dev/null", "-Wl,-soname,libcuda.so.1", "-o", "libcuda.so"]
    subprocess.run(stub, cwd=folder, check=True)
    link = ["-Wl,--no-as-needed,-z,now", "libcuda.so", BUILD / "emulator/libtilescope-emulator.so"]
    command = ["cc", f"-I{headers}", SOURCES / "driver.c", *link, f"-Wl,-rpath,{LINKS.parent}"]
    subprocess.run([*command, "-o", "driver"], cwd=folder, check=True)
    return folder / "driver"


@pytest.mark.parametrize("scenario", ["launches", "leader", "memory", "contexts", "lookup"])
def test_driver(folder, driver, scenario):
    assert besides_failed_calls(emulate(folder, driver, scenario, TILESCOPE_DEVICES="2")) == ""


def test_driver_explains_what_it_refuses(folder, driver):
    said = emulate(folder, driver, "refusals").stderr
    assert "PTX" in said
    assert "does not support cuMemAddressFree." in said


def blas(folder, scenario, **environment):
    return emulate(folder, sys.executable, SOURCES / "blas.py", scenario, **environment)


@pytest.mark.parametrize(
    "scenario", ["gemm", "mixed_types", "other_matrices", "vectors", "order", "epilogues"]
)
def test_cublas(folder, scenario):
    assert blas(folder, scenario).stderr == ""


def test_run_says_that_it_sees_no_nans_in_cublas(folder):
    command = [BUILD / "tilescope", "run", "--nan", sys.executable, SOURCES / "blas.py", "vectors"]
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder), "TILESCOPE_EMULATE": "1"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0 and "It does not see into cuBLAS." in result.stderr


def test_cublas_checks_sizes_and_bounds(folder):
    result = blas(folder, "mistakes")
    assert "given 3 as the leading dimension of A, which has 4 rows." in result.stderr
    assert "cublasSgemm_v2 would write 64 bytes of C at" in result.stderr
    assert "its allocation ends after 48." in result.stderr
    assert result.returncode == 1


def test_cublas_says_how_to_get_a_blas(folder):
    said = blas(folder, "without_blas", TILESCOPE_BLAS="absent.so").stderr
    assert "could not load absent.so. Install OpenBLAS" in said


STAND_INS = {
    "libcublas.so.13": ["cublasCreate_v2", "cublasStrsm_v2", "cublasGetProperty"],
    "libcusparse.so.12": ["cusparseCreate"],
    "libcurand.so.10": ["curandCreateGenerator", "curandCreateGeneratorHost"],
    "libnvrtc.so.13": ["nvrtcGetCUBIN", "nvrtcGetPTX"],
}
USER_OF_LIBRARIES = """
from ctypes import CDLL, byref, c_void_p
blas, handle = CDLL("./libcublas.so.13"), c_void_p()
assert blas.cublasCreate_v2(byref(handle)) == 0 and handle.value
assert blas.cublasStrsm_v2(handle) == 15
assert blas.cublasGetProperty() == 102
assert CDLL("./libcusparse.so.12").cusparseCreate() == 10
assert CDLL("./libcurand.so.10").curandCreateGenerator() == 203
assert CDLL("./libcurand.so.10").curandCreateGeneratorHost() == 101
assert CDLL("./libnvrtc.so.13").nvrtcGetCUBIN() == 101
assert CDLL("libnvidia-ml.so.1").nvmlInit_v2() == 3
assert CDLL("libcuda.so.1").cuInit(0) == 0
print("done")
"""


def test_libraries_that_are_opened_late_are_taken_over(folder):
    for library, names in STAND_INS.items():
        code = "".join(f"int {name}() {{ return {n}; }}" for n, name in enumerate(names, 100))
        command = ["cc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", library]
        subprocess.run(command, input=code, text=True, cwd=folder, check=True)
    said = emulate(folder, sys.executable, "-c", USER_OF_LIBRARIES).stderr
    refused = ["cublasStrsm_v2", "cusparseCreate", "curandCreateGenerator", "nvmlInit_v2"]
    assert said.splitlines() == [f"Tilescope's emulator does not support {n}." for n in refused]


ROW_WITHOUT_PITCH = """
from ctypes import CDLL, byref, c_int, c_size_t, c_void_p
cuda, array, taken = CDLL(None), c_void_p(), c_int()
zero, one, four = map(c_size_t, (0, 1, 4))
assert cuda.cudaMallocArray(byref(array), (c_int * 5)(32), one, one, 0) == 0
assert cuda.cudaMemcpy2DToArray(array, zero, zero, byref(c_int(7)), zero, four, one, 1) == 0
assert cuda.cudaMemcpy2DFromArray(byref(taken), four, array, zero, zero, four, one, 2) == 0
assert taken.value == 7
print("done")
"""


def test_one_row_needs_no_pitch_as_in_nvidias_samples(folder):
    assert emulate(folder, sys.executable, "-c", ROW_WITHOUT_PITCH).stderr == ""
