"""Gated PTX on the emulator: the checks of tests/gpu that need no debugger."""

import subprocess

import gate_tools
import pytest

from harness import BUILD, source_path

pytestmark = pytest.mark.parametrize("flag", ["-G", "-lineinfo"])


def output_of(name, *arguments):
    command = [BUILD / "tilescope", "emulate", gate_tools.build_for_gpu(name), *arguments]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=120)
    return ran.stdout + ran.stderr


def test_gates_stop_park_and_record(tmp_path, flag):
    source = source_path("gate_checks.cu")
    ptx = gate_tools.ptx_of(source, tmp_path, flag, "-arch=sm_90")
    assert output_of("on_gpu", source, ptx) == "0 failures\n"


def test_origins_are_found_and_results_keep_their_bits(tmp_path, flag):
    source = source_path("floats.cu")
    ptx = gate_tools.ptx_of(source, tmp_path, flag, "-arch=sm_90a")
    assert output_of("float_findings", source, ptx, ptx) == "0 failures\n"
