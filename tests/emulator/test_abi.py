"""The emulator's declarations of the runtime API, against the headers of CUDA 12 and 13."""

import os
import re
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, toolkit_of

HEADER = "emulator/api/abi/functions.h"
# Ours leave out unused room at the end.
SHORTER = {"cudaPointerAttributes"}


@pytest.fixture(params=["NVCC_12", "nvcc"])
def toolkit(request):
    nvcc = shutil.which(os.environ.get(request.param, request.param))
    if not nvcc:
        pytest.skip(f"there is no {request.param}")
    return toolkit_of(nvcc)


def is_cuda_12(toolkit):
    text = (toolkit / "include/cuda_runtime_api.h").read_text()
    return bool(re.search(r"define CUDART_VERSION\s+12", text))


def declarations():
    command = ["cpp", "-P", "-dD", f"-I{ROOT}", ROOT / HEADER]
    return subprocess.check_output(command, text=True)


def printed(expressions, first_lines, folder, *command):
    lines = "".join(f'printf("%ld\\n", (long)({each}));\n' for each in expressions)
    text = f"{first_lines}\n#include <stdio.h>\nint main() {{{lines}}}"
    subprocess.run([*command, "-", "-o", folder / "program"], input=text, text=True, check=True)
    output = subprocess.check_output(folder / "program", text=True)
    return dict(zip(expressions, output.split()))


def test_constants_and_layouts(toolkit, tmp_path):
    text, is_old = declarations(), is_cuda_12(toolkit)
    theirs = "".join(each.read_text() for each in toolkit.glob("include/*_types.h"))
    names = re.findall(r"#define (cuda\w+)", text)
    for members in re.findall(r"enum \w+ {(.*?)}", text, re.S):
        names += re.findall(r"\bcuda\w+", members)
    # Some are only in a later release, or only for device code.
    expressions = [name for name in names if re.search(rf"\b{name}\b", theirs)]
    assert len(expressions) > 0.95 * len(names)
    for body, name in re.findall(
        r"^typedef (?:struct|union) \w+ {\n(.*?)^} (\w+)", text, re.S | re.M
    ):
        if name == ("cudaDeviceProp" if is_old else "cudaDeviceProp_v2"):
            continue
        body = re.sub(r"struct {.*?}", "", body, flags=re.S)
        fields = re.findall(r"(\w+) ?(?:\[\d+\])? ?[,;]", body)
        expressions += [f"offsetof({name}, {each})" for each in fields if "reserved" not in each]
        expressions += [] if name in SHORTER else [f"sizeof({name})"]
    expressions += ["offsetof(cudaGraphNodeParams, memcpy.copyParams)"]
    real = "#include <cuda_runtime_api.h>\n#define cudaDeviceProp_v2 cudaDeviceProp"
    expected = printed(expressions, real, tmp_path, "g++", "-w", f"-I{toolkit}/include", "-xc++")
    ours = printed(expressions, f'#include "{HEADER}"', tmp_path, "gcc", f"-I{ROOT}", "-xc")
    assert ours == expected and len(ours) > 500


def test_signatures(toolkit):
    ours = "".join(
        re.findall(r"^(?:cudaError_t |const char \*)cuda\w+\(.*?;", declarations(), re.S | re.M)
    )
    assert ours.count(";") > 100
    ours = ours.replace("cudaDeviceProp_v2", "cudaDeviceProp")
    if is_cuda_12(toolkit):
        ours = ours.replace("cudaStreamGetCaptureInfo", "cudaStreamGetCaptureInfo_v3")
    else:
        ours = ours.replace("_v2(", "(")
    # A function of C that is declared in two ways is an error.
    text = f'#include <cuda_runtime_api.h>\nextern "C" {{{ours}}}'
    command = ["g++", "-w", "-fsyntax-only", f"-I{toolkit}/include", "-xc++", "-"]
    subprocess.run(command, input=text, text=True, check=True)


def functions_of(library):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return set(re.findall(r" [TW] (\w+)", symbols))


def test_every_function_of_the_runtime_is_there(toolkit):
    theirs = functions_of(next(toolkit.glob("lib*/libcudart.so")))
    missing = theirs - functions_of(BUILD / "emulator/libtilescope-emulator.so")
    assert len(theirs) > 400 and missing <= {"__cudaGetProcAddress"}
