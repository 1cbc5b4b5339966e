"""The functions and groups that device code can use on the emulator."""

import os
import subprocess
from pathlib import Path

import pytest

from api_cases import cases_of, passed
from harness import emulated, source_path

TOOLKIT = Path(os.environ.get("CUDA_INCLUDE", "/usr/local/cuda/include"))


# With --races, a case also fails if the headers themselves have a hazard.
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(("name", "case"), cases_of("intrinsics", "groups"))
def test_device_functions_give_cudas_results(name, case, compiler):
    passed(name, case, "-ccbin", compiler, "--races")


@pytest.mark.skipif(not (TOOLKIT / "cuda_bf16.h").exists(), reason="needs the toolkit's headers")
def test_halves_have_the_same_bits_as_the_toolkits(tmp_path):
    source = source_path("api/half_digests.cpp")
    subprocess.run(["g++", f"-I{TOOLKIT}", source, "-o", tmp_path / "toolkit"], check=True)
    ours, theirs = (
        subprocess.check_output(program, text=True).splitlines()
        for program in (emulated(source), tmp_path / "toolkit")
    )
    assert len(ours) > 80 and set(ours) - set(theirs) == set()
