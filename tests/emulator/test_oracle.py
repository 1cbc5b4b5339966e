"""The emulator against what a GPU gave: see tests/oracle/record."""

import functools
import itertools
import os
import re
import shutil
import subprocess
import sys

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


@needs_nvcc
def test_textures_and_surfaces_follow_the_guides_formulas(tmp_path):
    """No GPU's answers are stored for these."""
    done = emulate(tmp_path, build(source_path("emulate/textures.cu"), tmp_path), status=1)
    assert re.fullmatch(r"\d{5,} checks\n", done.stdout), done.stdout
    assert "outside a surface, at byte 24 of row 0" in done.stderr


@needs_nvcc
def test_spaces_hints_and_stale_textures(tmp_path):
    program = build(source_path("emulate/spaces_and_hints.cu"), tmp_path)
    assert emulate(tmp_path, program, "sound").stdout.splitlines() == [
        "allocated 1000",
        "global 1000",
        "constant 0100",
        "local 0010",
        "shared 0001",
        "hints 7",
        "cudaSuccess",
    ]
    for case, words in [("destroyed", "has been destroyed"), ("freed", "of the freed 256-byte")]:
        done = emulate(tmp_path, program, case, status=1)
        assert done.stdout == "cudaErrorIllegalAddress\n"
        assert words in done.stderr
