"""Which loops in a GPU's machine code can end, for each generation of GPU."""

import shutil
import subprocess

import pytest
from loaded_cubins import build_probe, load

from harness import source_path


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")
    return build_probe("loops_probe", tmp_path_factory.mktemp("loops"))


@pytest.mark.parametrize("build", ["-G", "-O3"])
@pytest.mark.parametrize("sm", [75, 80, 90, 100, 120])
def test_only_endless_loops_are_suspected(probe, tmp_path, sm, build):
    cubin = tmp_path / "loops.cubin"
    command = ["nvcc", f"-arch=sm_{sm}", build, "-cubin", source_path("loops.cu"), "-o", cubin]
    subprocess.run(command, check=True)
    functions = load(cubin)
    output = subprocess.check_output([probe, cubin, str(functions["finite_loops"])], text=True)
    loops = [line.split()[::2] for line in output.splitlines()]
    endless = {name for name, verdict in loops if verdict == "endless"}
    expected = {name for name in functions if name.startswith("endless_")}
    if build == "-O3":
        # The optimiser may delete an endless loop.
        expected &= {name for name, _ in loops}
        endless -= {"some_rounds"}
    assert endless == expected and "endless_with_barrier" in endless
    # For sm_75, a debug build adds a loop of votes to one that reads volatile memory.
    if (sm, build) != (75, "-G"):
        assert {verdict for name, verdict in loops if name == "finite_volatile_sum"} == {"counted"}
    assert {verdict for name, verdict in loops if name == "last_tile_left"} == {"fetched"}
