"""The emulator's verdicts on shared memory, beside those of NVIDIA's racecheck."""

import re
import shutil
import subprocess

import pytest
from race_cases import findings, marked_lines, run

from harness import compiled, emulated

SOURCE = "races/shared.cu"


def racy_cases(lines):
    """The cases all of whose marked lines are among these."""
    return {case for case, marked in marked_lines(SOURCE).items() if set(marked) <= lines}


@pytest.mark.parametrize("variant", ["racy", "mended"])
def test_racecheck_agrees(variant):
    sanitizer = shutil.which("compute-sanitizer")
    if not sanitizer:
        pytest.skip("there is no compute-sanitizer")
    command = [sanitizer, "--tool", "racecheck", "--print-limit", "0", compiled(SOURCE), variant]
    output = subprocess.run(command, capture_output=True, text=True, timeout=20).stdout
    print(output)
    if re.search("Device not supported|Failed to initialize", output):
        pytest.skip("compute-sanitizer cannot use this GPU")
    assert output.count(": cudaSuccess") == len(marked_lines(SOURCE))
    theirs = {int(line) for line in re.findall(r"access at .*shared\.cu:(\d+)", output)}
    found = findings(run(emulated(SOURCE, "--races"), variant))
    ours = {line for _, lines in found for line in lines}
    assert racy_cases(ours) == racy_cases(theirs)
    assert bool(ours) == bool(theirs) == (variant == "racy")
