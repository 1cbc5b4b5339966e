"""Runs the named cases of the programs in tests/kernels/api."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from race_cases import run

from harness import emulated, source_path

TOOLKIT = Path(os.environ.get("CUDA_INCLUDE", "/usr/local/cuda/include"))
needs_toolkit = pytest.mark.skipif(not TOOLKIT.exists(), reason="needs the toolkit's headers")


def differences_from_toolkit(source, folder):
    """The lines that a host program prints with our headers, but not with NVIDIA's."""
    subprocess.run(["g++", f"-I{TOOLKIT}", source, "-o", folder / "theirs"], check=True)
    ours, theirs = (run(each).stdout.splitlines() for each in (emulated(source), folder / "theirs"))
    assert len(ours) == len(theirs) > 80
    return set(ours) - set(theirs)


def cases_of(*names):
    return [
        (name, case)
        for name in names
        for case in re.findall(
            r"^(?:DEVICE_)?CASE\((\w+)", source_path(f"api/{name}.cu").read_text(), re.MULTILINE
        )
    ]


def passed(name, case, *flags):
    result = run(emulated(f"api/{name}.cu", *flags), case)
    assert result.returncode == 0 and result.stdout.endswith("ok\n"), result.stderr
    return result
