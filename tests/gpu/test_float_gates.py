"""What the NaN and infinity gates find in each format, on a GPU with no debugger."""

import subprocess

import gate_tools
import pytest

from harness import architecture, source_path


@pytest.mark.parametrize("flag", ["-G", "-lineinfo"])
def test_origins_are_found_and_results_keep_their_bits(tmp_path, flag):
    source = source_path("floats.cu")
    target = "-arch=" + {"sm_90": "sm_90a"}.get(architecture(), architecture())
    ptx, cubin = gate_tools.ptx_of(source, tmp_path, flag, target), tmp_path / "plain.cubin"
    subprocess.run(["nvcc", "-w", "-cubin", flag, target, source, "-o", cubin], check=True)
    command = [gate_tools.build_for_gpu("float_findings"), source, ptx, cubin]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert ran.stdout + ran.stderr == "0 failures\n"
