"""What triage reads from the code of tests/kernels/causes.cu, for each generation of GPU."""

import json
import subprocess
import tarfile

import pytest
from loaded_cubins import build_probe, load

from harness import ROOT, line_of

OPTIMISED = ["90-lineinfo", "90-bare", "120-lineinfo"]
WAITS, ARRIVES, ANNOUNCES_BYTES, DELIVERS_BYTES = 1, 2, 4, 8
SHARED_START = 1024


@pytest.fixture(scope="module")
def instructions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("causes")
    probe = build_probe("probe", folder)

    def of(build, function):
        cubin = folder / f"{build}.cubin"
        with tarfile.open(ROOT / "tests/cubins/causes.tar.xz") as cubins:
            cubin.write_bytes(cubins.extractfile(f"./{cubin.name}").read())
        output = subprocess.check_output([probe, cubin, str(load(cubin)[function])])
        return [it for it in map(json.loads, output.splitlines()) if it["function"] == function]

    return of


def each(key, code):
    return sorted(it[key] for it in code if key in it)


@pytest.mark.parametrize("build", ["75-lineinfo", "90-G", *OPTIMISED])
def test_probe_reads_an_assert_from_its_call(instructions, build):
    expected = [line_of("causes.cu", "ASSERT"), 'row < rows && "too few rows"', "causes.cu"]
    assert expected in each("assertion", instructions(build, "asserts"))
    assert each("assertion", instructions(build, "gather")) == []


@pytest.mark.parametrize("build", OPTIMISED)
def test_probe_ties_waits_and_arrivals_to_their_mbarriers(instructions, build):
    filled, drained = SHARED_START + 16, SHARED_START + 40
    assert each("site", instructions(build, "ring")) == [
        [action, "array", start, 0] for action in (WAITS, ARRIVES) for start in (filled, drained)
    ]
    assert each("site", instructions(build, "leaves")) == [
        [action, "one", drained + 8, 0] for action in (WAITS, ARRIVES)
    ]
    actions = {site[0] for site in each("site", instructions(build, "library_copy"))}
    assert actions == {WAITS, ARRIVES, ARRIVES | ANNOUNCES_BYTES, DELIVERS_BYTES}


@pytest.mark.parametrize("build", ["75-lineinfo", *OPTIMISED])
def test_probe_sees_an_address_outlive_the_loads_that_use_it(instructions, build):
    code = instructions(build, "gather")
    first = next(n for n, it in enumerate(code) if it["kind"] == "load")
    barrier = next(n for n, it in enumerate(code) if it["kind"] == "barrier")
    base = code[first]["access"][0]
    assert barrier - first > 16
    assert not {base, base + 1} & {cell for it in code[first:barrier] for cell in it["writes"]}
