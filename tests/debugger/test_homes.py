"""nvcc's location lists, checked against the control flow."""

import re
import shutil
import struct
import subprocess
import tarfile

import pytest
from loaded_cubins import build_probe, load, sections_of

from harness import ROOT


def test_a_variable_that_print_gets_wrong(dump):
    debugger = dump("stale")
    debugger("up")
    assert debugger.value("row") == "100"
    assert debugger.column("row") == [54] * 64
    assert debugger.column("slot - row") == [46] * 64
    assert debugger.column("--where row==54 slot") == [100] * 64


def location_lists(cubin):
    """Each list's entries, as (first, past, PTX register)."""
    image = cubin.read_bytes()
    headers, named = sections_of(image)
    at, size = headers[named[".debug_loc"]][4:6]
    end, lists = at + size, [[]]
    while at < end:
        first, past = struct.unpack_from("<QQ", image, at)
        at += 16
        if not past:
            lists.append([])
            continue
        (length,) = struct.unpack_from("<H", image, at)
        number = sum(
            (byte & 127) << 7 * n for n, byte in enumerate(image[at + 3 : at + 2 + length])
        )
        lists[-1].append((first, past, number.to_bytes(8, "big").lstrip(b"\0").decode()))
        at += 2 + length
    return lists[:-1]


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    if not shutil.which("nvdisasm"):
        pytest.skip("there is no nvdisasm")
    return build_probe("probe_homes", tmp_path_factory.mktemp("homes"))


@pytest.mark.parametrize("architecture", [75, 90, 120])
def test_where_a_variable_is_found(probe, architecture):
    cubin = probe.parent / f"homes-{architecture}.cubin"
    with tarfile.open(ROOT / "tests/cubins/shapes.tar.xz") as cubins:
        cubin.write_bytes(cubins.extractfile(f"./{cubin.name}").read())
    listing = subprocess.check_output(["nvdisasm", "-c", cubin], text=True)
    starts, found = load(cubin), {}
    lists = location_lists(cubin)
    for name, offset in re.findall(r"^\.text\.(\w+):|/\*(\w{4})\*/ +PMTRIG", listing, re.M):
        if name:
            kernel = name
            continue
        pc = starts[kernel] + int(offset, 16)
        entries = next(each for each in lists if starts[kernel] <= each[0][0] <= pc)
        question = "".join(f"{first} {past} {home}\n" for first, past, home in entries) + f"{pc}\n"
        homes = subprocess.check_output([probe, cubin], input=question, text=True).split()
        (listed,) = (home for first, past, home in entries if first <= pc < past)
        if f"{listed}*" in homes:
            verdict = "as listed"
        elif any(home.endswith("*") for home in homes):
            verdict = "another register"
        else:
            verdict = "an index" if "%tid.x" in homes else " ".join(homes) or "nowhere"
        found.setdefault(kernel, []).append(verdict)
    expected = {
        "both_arms": ["as listed"],
        "dead_after_one_arm": ["nowhere"],
        "chosen_by_another": ["another register"],
        "copy_of_an_index": ["an index"],
        "sum_of_a_loop": ["as listed"],
        "after_a_break": ["another register"],
        "cases": ["another register", "as listed"],
        "inlined": ["another register"],
        "around_assembly": ["as listed"],
    }
    if architecture >= 100:  # Its compiler starts a new entry in these blocks.
        expected.update(after_a_break=["as listed"], cases=["as listed"] * 2)
    assert found == expected
