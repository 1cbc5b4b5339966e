"""The emulator against what a GPU gave: see tests/oracle/record."""

import functools
import itertools
import lzma
import os
import re
import shutil
import subprocess
import sys
from array import array

import pytest

from harness import BUILD, ROOT, source_path
from oracle import comparison, forms, kernels

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")


@functools.lru_cache(maxsize=None)
def recorded():
    return kernels.load(ROOT / "tests/oracle/results.xz")


def emulate(folder, *command, status=0):
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder)}
    command = [BUILD / "tilescope", "emulate", *command]
    done = subprocess.run(
        command, cwd=ROOT / "tests", env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == status, done.stderr
    return done


@pytest.mark.parametrize("family", forms.FAMILIES)
def test_each_form_gives_what_a_gpu_gave(family, tmp_path):
    emulate(tmp_path, sys.executable, "-m", "oracle.replay", family, tmp_path / "results.xz")
    ours = kernels.load(tmp_path / "results.xz")
    wrong = []
    for form in forms.forms_of(family):
        key = kernels.key_of(form)
        assert key in recorded(), "The forms or their operands have changed. Record them again."
        found = comparison.differences(form, ours[key], recorded()[key])
        wrong += [f"{form.code}: {row}" for row in itertools.islice(found, 3)]
    assert not wrong, "\n".join(wrong)


def build(source, folder):
    program = folder / source.stem
    subprocess.run(["nvcc", "-arch=compute_90", source, "-o", program], check=True)
    return program


def texture_cases(output):
    pairs = (line.split(":") for line in output.splitlines())
    return [(name, [int(word, 16) for word in words.split()]) for name, words in pairs]


def texture_tolerance(name):
    """Two steps of a weight over the texels' range, or 0 where the bits are the GPU's."""
    if re.search("sRGB|filtered kind [01]", name):
        return 2 / 256
    return 2 if re.search("filtered (3D|2D level|2D gradient)", name) else 0


@needs_nvcc
def test_textures_and_surfaces_give_what_a_gpu_gave(tmp_path):
    done = emulate(tmp_path, build(ROOT / "tests/oracle/textures.cu", tmp_path), status=1)
    assert "outside a surface, at byte 24 of row 0" in done.stderr
    ours = texture_cases(done.stdout)
    with lzma.open(ROOT / "tests/oracle/textures.txt.xz", "rt") as file:
        theirs = texture_cases(file.read())
    assert [name for name, _ in ours] == [name for name, _ in theirs]
    for (name, got), (_, wanted) in zip(ours, theirs):
        if tolerance := texture_tolerance(name):
            got, wanted = (list(array("f", array("I", each).tobytes())) for each in (got, wanted))
            wanted = pytest.approx(wanted, abs=tolerance)
        assert got == wanted, name


@needs_nvcc
def test_spaces_hints_and_stale_textures(tmp_path):
    program = build(source_path("emulate/spaces_and_hints.cu"), tmp_path)
    assert emulate(tmp_path, program, "sound").stdout.splitlines() == [
        "allocated 10000",
        "global 10000",
        "constant 01000",
        "local 00100",
        "shared 00010",
        "parameter 10001",
        "second 2, at 4",
        "hints 7",
        "cudaSuccess",
    ]
    for case, words in [("destroyed", "has been destroyed"), ("freed", "of the freed 256-byte")]:
        done = emulate(tmp_path, program, case, status=1)
        assert done.stdout == "cudaErrorIllegalAddress\n"
        assert words in done.stderr
