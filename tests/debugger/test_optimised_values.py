"""Parameters, and shared and device variables, in code that was built without -G."""

import re
import shutil
import subprocess

import pytest

from harness import Debugger, open_dump, source_path, unpacked

GRID = [[(5 * row + column) / 2 for column in range(5)] for row in range(9)]


@pytest.fixture(scope="module")
def values():
    with open_dump("values_lineinfo") as debugger:
        yield debugger


def with_source(dump, folder, edit):
    """The dump of values.cu, where only an edited copy of that file can be found."""
    (folder / "values.cu").write_text(edit(source_path("values.cu").read_text()))
    debugger = dump("values_lineinfo")
    debugger(f"set directories {folder}")
    return debugger


def test_arguments_are_the_same_with_and_without_debug_information(values, dump):
    for debugger in values, dump("values"):
        assert set(debugger.column("--thread 0-9 $arg3")) == {0.5}
        assert set(debugger.column("--thread 0-9 $arg0[1] == ((float*)$arg0)[1]")) == {True}


def test_parameters_have_their_names(values):
    assert values.column("--thread 0-3 scale") == [0.5] * 4
    assert values.column("--thread 0-3 --where threadIdx.x==scale*4 out==$arg0") == [True]


def test_variables_have_the_types_that_the_source_declares(values):
    assert values.column("--thread 0 epoch") == [-5000000000]
    assert values.column("--thread 0-4 primes[threadIdx.x]") == [2, 3, 5, 7, 11]
    assert values.column("--thread 0-4 values::grid[1][threadIdx.x]") == GRID[1]
    assert values.column("--thread 0-4 --where spill[threadIdx.x]<-2 threadIdx.x") == [3, 4]
    assert values.json("array grid")["values"] == GRID
    assert values.json("array spill")["values"] == [-t for t in range(45)] + [0] * 19
    assert values.json("array primes")["sources"][0]["space"] == "constant"
    assert len(values.json("array --tile all grid")["values"]) == 12


def test_locals_and_autos(values, dump):
    table = values.json("locals --thread 0")
    assert table["expressions"] == ["out", "flag", "origin", "scale"]
    assert (table["left_out"], table["untyped"]) == (["grid", "spill"], ["origin"])
    assert values.json("autos --thread 0")["expressions"] == ["flag"]
    assert dump("missing_warps_bare").json("locals")["expressions"] == ["$arg0"]


def test_locals_of_a_debug_build_are_those_of_the_debugger(dump):
    debugger = dump("values")
    listed = debugger("info locals") + debugger("info args")
    table = debugger.json("locals --thread 0")
    names = set(re.findall(r"(?m)^(\w+) = ", listed))
    assert {*table["expressions"], *table["left_out"]} == names
    assert dict(zip(table["expressions"], table["rows"][0]["values"]))["limit"] == 40


def test_a_type_that_is_not_known_is_never_guessed(values):
    assert "<type not known>" in values("tile watch origin")
    for command in "watch origin.mass", "watch origin + 1", "watch !origin", "array origin":
        assert "The type of origin is not known" in values.error(f"tile {command}")
    assert values.column("--thread 0 ((float *)&origin)[0]") == [1.5]
    assert values.column("--thread 0 ((short *)origin)[3]") == [20]
    assert values.json("array --type i16 --slice 2-4 origin")["values"] == [10, 20, 30]


def test_a_struct_in_shared_memory_is_read_through_a_cast(dump):
    debugger = dump("pipeline4")
    debugger("tile focus --kernel 1 --tile 5")
    assert debugger.column("--thread 0 planted") == [4]
    assert debugger.json("watch --thread 0 s")["untyped"] == ["s"]
    (loaded,) = debugger.column("--thread 0 in[0]")
    assert debugger.column("--thread 0-1 ((float *)s)[threadIdx.x]") == [loaded] * 2
    assert debugger.json("array --type f32 s")["shape"] == [16480 // 4]


def test_the_source_gives_no_type_of_another_size(dump, tmp_path):
    def edit(text):
        text = text.replace("long long epoch", "int epoch").replace("T grid[N][5]", "T grid[N][3]")
        return text.replace("extern __shared__ float spill[]", "extern __shared__ REAL spill[]")

    debugger = with_source(dump, tmp_path, edit)
    table = debugger.json("watch --thread 0 epoch, grid, spill, (long)epoch")
    assert table["untyped"] == ["epoch", "grid", "spill"]
    assert table["rows"][0]["values"][3] == -5000000000
    assert debugger.json("array --type f32 spill")["shape"] == [64]


def test_declarations_as_people_write_them(dump, tmp_path):
    def edit(text):
        text = text.replace('#include "common.h"', "#define WIDE (HALF + 3) // Größe")
        text = text.replace("enum Colour", "constexpr int ONE = 1, HALF = 2 * ONE; enum Colour")
        declaration = "static __shared__ __align__(4) volatile T *other, /* a */ grid[N][WIDE];"
        return text.replace("__shared__ T grid[N][5];", declaration).replace("\n", "\r\n")

    assert with_source(dump, tmp_path, edit).json("array grid")["values"] == GRID


def test_the_hosts_debug_information_gives_types(tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")
    source, program = source_path("values.cu"), tmp_path / "values"
    command = ["nvcc", "-g", "-O3", "-lineinfo", "-arch=sm_90", source.name, "-o", program]
    subprocess.run(command, cwd=source.parent, check=True)
    with Debugger(program) as debugger:
        debugger(f"target cudacore {unpacked('values_lineinfo')}")
        debugger("set directories")
        assert debugger.column("--thread 0 origin.cell[2] + $arg2.energy") == [29.875]
        assert debugger.column("--thread 0 epoch + primes[7]") == [-5000000000 + 19]


@pytest.mark.parametrize(
    ("declaration", "hides"),
    [
        ("int epoch = 1;", True),
        ("const std::pair<int, int> *a = f(1, 2), &epoch = *a;", True),
        ("{ int epoch = 1; } for (int epoch = 0; epoch < 2;) t += epoch;", False),
        ("t = t * epoch; f(t, epoch); return epoch;", False),
    ],
)
def test_a_local_hides_the_outer_variable(dump, tmp_path, declaration, hides):
    debugger = with_source(
        dump, tmp_path, lambda text: text.replace("const int limit = 40;", declaration)
    )
    hidden = {"unavailable": "optimized out: a local hides it"}
    assert debugger.column("--thread 0 epoch") == [hidden if hides else -5000000000]
    assert debugger.column("--thread 0 ::epoch") == [-5000000000]
