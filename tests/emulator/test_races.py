"""Racy kernels and their mended twins, run with no debugger."""

import re

import pytest
from race_cases import findings, marked_lines, run

from harness import at, emulated, line_of

SHARED, GLOBAL = "races/shared.cu", "races/global.cu"
RACE = r"(read-after-write|write-after-read|write-after-write)"
ALLOCATION = r"offset {} of the 65536-byte allocation at 0x\w+ in global memory"

HEADINGS = {
    "neighbour": r"read-after-write on s\[3\] in shared memory, 3 times$",
    "reuse": r"write-after-read on s\[32\] in shared memory, 32 times$",
    "one_slot": "write-after-write on winner in shared memory, 63 times$",
    "transpose": r"read-after-write on s\[3\]\[4\] in shared memory$",
    "bytes": r"write-after-write on text\[2\] in shared memory$",
    "dynamic_sum": RACE + r" on partial\[\d+\] in shared memory",
    "structs": RACE + r" on points\[\d+\] \(byte 8\) in shared memory",
    "across_tiles": "write-after-write on " + ALLOCATION.format(20),
    "many_readers": "write-after-read on " + ALLOCATION.format(0),
    "hand_off": r"read-after-write on data\[2\] in global memory$",
    "late_zero": "mixed-atomic on total in global memory, 63 times$",
    "early_total": "mixed-atomic",
    "unwritten_shared": r"uninitialised-read on s\[9\] in shared memory$",
    "unwritten_plane": r"uninitialised-read on s\[\d+\] in shared memory, 96 times$",
    "unwritten_byte": "uninitialised-read on " + ALLOCATION.format(32771),
    "unwritten_struct": r"uninitialised-read on s\[2\] in shared memory",
    "two_names": r"write-after-write on words\[3\] in",
    "two_barriers": "divergent-barrier, 2 times$",
    "skipped_barrier": "divergent-barrier$",
    "uneven_loop": "divergent-barrier",
}
CASES = [(source, case) for source in (SHARED, GLOBAL) for case in marked_lines(source)]


def build(source, *flags):
    return emulated(source, "--races", *flags)


def environment_for(case):
    return {"TILESCOPE_RACES_IGNORE": "same-value" if case == "same_value" else ""}


@pytest.mark.parametrize(("source", "case"), CASES)
def test_a_racy_kernel_has_one_finding_and_its_twin_none(source, case):
    racy = run(build(source), "racy", case, **environment_for(case))
    [(heading, lines)] = findings(racy)
    assert lines == marked_lines(source)[case]
    assert re.match(HEADINGS.get(case, RACE), heading)
    assert (racy.returncode, racy.stdout) == (1, f"{case}: cudaSuccess\n")
    mended = run(build(source), "mended", case, **environment_for(case))
    assert (mended.returncode, mended.stderr) == (0, "")


@pytest.mark.parametrize("seed", ["1", "2", "3"])
@pytest.mark.parametrize("source", [SHARED, GLOBAL])
def test_the_verdicts_do_not_depend_on_the_schedule(source, seed):
    program = build(source)
    for case, lines in marked_lines(source).items():
        # Its mended twin is silent only where the writes come one after another.
        if case != "same_value":
            assert run(program, "mended", case, TILESCOPE_SEED=seed).stderr == "", case
            assert lines in [
                f[1] for f in findings(run(program, "racy", case, TILESCOPE_SEED=seed))
            ]


def test_a_finding_names_both_threads_and_both_lines():
    first, second = (at(SHARED, f"transpose {side}").split("/")[1] for side in (1, 2))
    launch = f"cases.h:{line_of('races/cases.h', 'launch')}"
    main = f"shared.cu:{line_of(SHARED, 'main')}"
    assert run(build(SHARED), "racy", "transpose").stderr.splitlines() == [
        "tilescope: read-after-write on s[3][4] in shared memory:",
        f"  thread (4,3,0) of tile 0 writes it at {first}",
        f"  thread (3,4,0) of tile 0 reads it at {second}",
        f"  in kernel transpose, launched at {launch}, called at {main}",
        "  Put __syncthreads() between them.",
        "tilescope: found 1 hazard.",
    ]


def test_groups_barrier_objects_halves_and_vectors():
    source = "races/library.cu"
    found = findings(run(build(source), "racy"))
    cases = marked_lines(source)
    assert len(found) == len(cases)
    for (_, lines), marked in zip(found, cases.values()):
        assert marked[0] in lines
    assert run(build(source), "mended").stderr == ""


def test_kernel_boundaries_copies_and_grid_barriers():
    source = "races/launches.cu"
    unwritten, race = findings(run(build(source), "racy"))
    assert unwritten[0].startswith("uninitialised-read on offset 24 of")
    assert unwritten[1] == [line_of(source, "mirror")]
    assert race[1] == marked_lines(source)["in_place"]
    mended = run(build(source), "mended")
    assert (mended.returncode, mended.stderr) == (0, "")


@pytest.mark.parametrize(
    ("kind", "source", "case"),
    [
        ("read-after-write", SHARED, "neighbour"),
        ("write-after-read", SHARED, "reuse"),
        ("write-after-write", SHARED, "one_slot"),
        ("uninitialised-read", GLOBAL, "unwritten_byte"),
        ("mixed-atomic", GLOBAL, "late_zero"),
        ("divergent-barrier", GLOBAL, "two_barriers"),
    ],
)
def test_each_kind_can_be_turned_off_alone(kind, source, case):
    assert run(build(source), "racy", case, TILESCOPE_RACES_IGNORE=kind).returncode == 0
    others = ["raw", " war", "waw", "uninit", "atomic", "barrier"]
    names = ["read-after-write", "write-after-read", "write-after-write", "uninitialised-read"]
    del others[[*names, "mixed-atomic", "divergent-barrier"].index(kind)]
    result = run(build(source), "racy", case, TILESCOPE_RACES_IGNORE=",".join(others))
    assert findings(result)[0][0].startswith(kind)


def test_writes_that_change_nothing_count_unless_ignored():
    assert len(findings(run(build(GLOBAL), "mended", "same_value"))) == 2


def test_an_unknown_kind_is_refused():
    result = run(build(SHARED), "mended", TILESCOPE_RACES_IGNORE="raw,typo")
    assert result.returncode and not result.stdout
    assert 'TILESCOPE_RACES_IGNORE, "typo" is no kind of hazard' in result.stderr


def test_a_plain_build_does_not_check():
    result = run(emulated(SHARED), "racy")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("source", [SHARED, GLOBAL])
def test_optimised_code_gets_the_same_verdicts(source):
    program = build(source, "-O3", "-lineinfo")
    for case, lines in marked_lines(source).items():
        racy = run(program, "racy", case, **environment_for(case))
        assert [found[1] for found in findings(racy)] == [lines], case
        assert run(program, "mended", case, **environment_for(case)).stderr == "", case
