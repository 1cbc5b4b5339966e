"""The instructions in which threads cooperate: against what a GPU gave, and in whole kernels."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from race_cases import findings

from harness import BUILD, at, line_of, source_path

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")

ORACLE = Path(__file__).parent.parent / "oracle"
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


oracle = builder(ORACLE / "collective.cu")
kernels = builder(source_path(KERNELS), "-lineinfo")


def agree(found, recorded):
    """Only inexact sums are listed as numbers. Each has at most 17 terms, all of them below 4."""
    if "." not in recorded:
        return found == recorded
    pairs = zip(found.split(), recorded.split(), strict=True)
    return all(abs(float(one) - float(other)) <= 17 * 4 * 2**-23 for one, other in pairs)


def test_every_case_gives_what_it_gave_on_a_gpu(oracle):
    recorded = [line.split(": ") for line in (ORACLE / "collective.txt").read_text().splitlines()]
    found = []
    while len(found) < len(recorded):
        result = oracle(str(len(found)))
        assert result.stdout.endswith("\n"), result.stderr
        found += [line.split(": ") for line in result.stdout.splitlines()]
    assert [name for name, _ in found] == [name for name, _ in recorded]
    pairs = zip(found, recorded, strict=True)
    assert [name for (name, one), (_, other) in pairs if not agree(one, other)] == []


@pytest.mark.parametrize(
    "kernel",
    [
        *["half_warps", "pairs_of_warps", "labels", "group_copies"],
        *["barrier_copies", "pipeline", "cluster", "warpgroup", "same_stores"],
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


def test_a_wait_that_nothing_ends_is_a_deadlock(kernels):
    result = kernels("never_filled")
    assert result.returncode != 0 and "no thread changes" in result.stderr
