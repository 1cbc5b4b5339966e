"""Which loops of real pipelines a tile run takes for work, and which for waits."""

import shutil
import subprocess

import pytest
from loaded_cubins import build_probe, load

from harness import source_path


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")
    folder = tmp_path_factory.mktemp("checkpoints")
    probe, cubin = build_probe("probe_checkpoints", folder), folder / "kernel.cubin"

    def kinds(name, kernel, build):
        command = ["nvcc", "-arch=sm_90a", build, "-cubin", source_path(name), "-o", cubin]
        subprocess.run(command, check=True)
        (entry,) = (address for symbol, address in load(cubin).items() if kernel in symbol)
        output = subprocess.check_output([probe, cubin, str(entry)], text=True)
        return [line.split()[0] for line in output.splitlines()]

    return kinds


def test_probe_tells_main_loops_from_their_waits(checkpoints):
    found = checkpoints("pipeline.cu", "_Z8pipeline", "-G")
    loops = ["mbarrier", "main", "mbarrier", "main", "polling"]
    assert found == [*loops, "cluster", "barrier", "cluster"]


def test_probe_sees_arrivals_at_peers_and_at_barriers(checkpoints):
    found = checkpoints("recorded_cluster.cu", "ring", "-O3")
    assert "main" not in found and found.count("barrier") == 2
    assert found[-2:] == ["signals", "arrives"]
