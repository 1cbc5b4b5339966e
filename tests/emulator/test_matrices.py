"""A warp's matrix operations on the emulator. tests/gpu runs the same cases on tensor cores."""

import pytest
from api_cases import cases_of, passed
from race_cases import findings, run

from harness import Debugger, at, emulated, line_of, source_path

MISTAKES = "matrix_mistakes.cu"


@pytest.mark.parametrize(("name", "case"), cases_of("matrices"))
def test_results(name, case):
    passed(name, case, "--races")


def test_a_lane_holds_what_it_does_on_an_h100():
    output = passed("matrices", "a_lane_says_which_elements_it_holds", "--races").stdout
    assert output == source_path("api/matrices.txt").read_text()


def test_the_order_of_threads_does_not_matter():
    case = "each_warp_of_each_tile_has_its_own_matrices"
    assert run(emulated("api/matrices.cu", "--races"), case, TILESCOPE_SEED="7").stdout == "ok\n"


@pytest.mark.parametrize(
    ("mistake", "words"),
    [("few", "all 32 lanes"), ("differing", "all 32 lanes"), ("overrun", "past its end")],
)
def test_a_mistake_is_a_fault_at_its_line(mistake, words):
    result = run(emulated(MISTAKES, "--races"), mistake)
    assert result.returncode == 1
    assert words in result.stderr and at(MISTAKES, "LOAD") in result.stderr


def test_warps_that_share_a_matrix_race():
    program = emulated(MISTAKES, "--races")
    lines = [line_of(MISTAKES, mark) for mark in ("LOAD", "STORE")]
    assert [found for _, found in findings(run(program, "race"))] == [lines]
    assert run(program, "none").returncode == 0


def test_fragments_can_be_watched():
    with Debugger(emulated(MISTAKES), executable="gdb") as debugger:
        debugger(f"break {at(MISTAKES, 'LOAD')}")
        debugger("run none")
        assert debugger.json(f"run-to {at(MISTAKES, 'LOADED')}")["arrived"] == 64
        assert debugger.column("held.x[0]") == [t // 4 * 16 + t % 4 * 2 for t in range(32)] * 2
        assert "cudaSuccess" in debugger("continue")
