"""Cases that the emulator passes, on the GPU that it imitates."""

import subprocess

import pytest
from api_cases import cases_of
from race_cases import run

from harness import compiled, source_path


@pytest.mark.parametrize(("name", "case"), cases_of("matrices", "processes"))
def test_a_gpu_passes_it_too(name, case):
    result = run(compiled(f"api/{name}.cu"), case)
    assert result.returncode == 0 and result.stdout.endswith("ok\n"), result.stderr


def test_a_lane_holds_what_the_emulators_does():
    command = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    if set(subprocess.check_output(command, text=True).split()) != {"9.0"}:
        pytest.skip("the emulator has the fragments of sm_90")
    output = run(compiled("api/matrices.cu"), "a_lane_says_which_elements_it_holds").stdout
    assert output == source_path("api/matrices.txt").read_text()
