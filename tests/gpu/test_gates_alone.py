"""What each kind of gate does on a GPU, with no debugger."""

import subprocess

import gate_tools
import pytest

from harness import architecture, source_path


@pytest.mark.parametrize("flag", ["-G", "-lineinfo"])
def test_gates_stop_park_and_record(tmp_path, flag):
    source = source_path("gate_checks.cu")
    ptx = gate_tools.ptx_of(source, tmp_path, flag, f"-arch={architecture()}")
    command = [gate_tools.build_for_gpu("on_gpu"), source, ptx]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=10)
    assert ran.stdout + ran.stderr == "0 failures\n"
