"""Which loops in a GPU's machine code can end, for each generation of GPU."""

import runpy
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, source_path

load = runpy.run_path(ROOT / "tests/debugger/test_cubins.py")["load"]


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")
    program = tmp_path_factory.mktemp("loops") / "probe"
    sources = ["tests/cubins/loops_probe.c", "plugin/targets/cuda/cubin.c"]
    flags = [
        "-O1",
        "-D_GNU_SOURCE",
        "-Icommon",
        "-Iplugin",
        "-Iinclude",
        "-lelf",
        "-lutf8proc",
        "-lm",
    ]
    command = ["cc", *sources, BUILD / "libtilescope.a", *flags, "-o", program]
    subprocess.run(command, cwd=ROOT, check=True)
    return program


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
