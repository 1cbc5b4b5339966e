"""The instructions in which threads cooperate: against what a GPU gave, and in whole kernels."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from race_cases import findings

from harness import BUILD, at, line_of, source_path

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")

KERNELS = "cooperation.cu"


def builder(source, *flags):
    @pytest.fixture(scope="module")
    def built(tmp_path_factory):
        folder = tmp_path_factory.mktemp(source.stem)
        command = ["nvcc", "-std=c++17", "-gencode=arch=compute_90a,code=compute_90a", *flags]
        subprocess.run([*command, source, "-o", folder / "program"], check=True)

        def run(*arguments, options=(), **variables):
            command = [BUILD / "tilescope", "emulate", *options, folder / "program", *arguments]
            environment = {**os.environ, "XDG_CACHE_HOME": str(folder), **variables}
            return subprocess.run(
                command, env=environment, capture_output=True, text=True, timeout=120
            )

        return run

    return built


kernels = builder(source_path(KERNELS), "-lineinfo")


@pytest.mark.parametrize(
    "kernel",
    [
        *["half_warps", "pairs_of_warps", "labels", "group_copies"],
        *["barrier_copies", "pipeline", "cluster", "warpgroup"],
    ],
)
def test_a_kernel_is_right_in_any_order_and_has_no_race(kernels, kernel):
    for result in [kernels(kernel), kernels(kernel, options=["--races"], TILESCOPE_SEED="7")]:
        assert (result.returncode, result.stdout, result.stderr) == (0, "0 wrong\n", "")


def test_a_copy_races_with_those_who_still_read_its_destination(kernels):
    found = findings(kernels("hasty_copies", options=["--races"]))
    assert any(line_of(KERNELS, "TAKE") in lines for _, lines in found)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("rows_too_far", "past its end"),
        ("rows_misaligned", "misaligned"),
        ("too_few_lanes", "all 32 lanes"),
        ("copy_too_far", "past its end"),
        ("odd_bulk", "no multiple of 16"),
        ("no_such_barrier", "barrier 16"),
        ("no_tensor_map", "tensor map is not valid"),
    ],
)
def test_a_mistake_is_a_fault_at_its_line(kernels, mistake, words):
    result = kernels(mistake)
    assert result.returncode == 1
    assert words in result.stderr and Path(at(KERNELS, mistake.upper())).name in result.stderr
