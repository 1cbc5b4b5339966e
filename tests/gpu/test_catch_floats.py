"""Catches of NaNs and infinities."""

import pytest

from gpu.gated import Session, position, program
from harness import line_of

MARKS = ["DOUBLE", "FLOAT", "HALF", "BFLOAT", "MATRIX", "LOADED"]
# Of the operations in doubles, floats and halves, and of the sum that uses what was loaded.
OPERANDS = {
    "nan": [["inf", 0], [0, 0], ["inf", 0], ["nan", 54321]],
    "inf": [[1e300, 1e200], [12345, 0], [4096, 512], ["inf", 54321]],
}


@pytest.mark.parametrize("build", ["debug", "optimised"])
def test_the_first_one_in_each_format(build):
    """Each kernel goes on to use what it made, and that is no further stop."""
    seen, wanted = {}, {}
    with Session(program("not_numbers.cu", build)) as session:
        for kind in ("nan", "inf"):
            session("delete")
            session(f"tile catch {kind}")
            places, operands = [], []
            for stop in session.stops(f"run {kind}"):
                caught, (_, tile, thread) = stop["catch"], position(stop)
                line = session.line_in("not_numbers.cu", caught)
                # Which threads hold a row of a matrix is the GPU's choice.
                is_matrix = line == line_of("not_numbers.cu", "MATRIX")
                places.append(
                    (caught["kind"], line, tile, is_matrix or thread == 21, caught["made"])
                )
                if not is_matrix and "bfloat" not in caught["format"]:
                    operands.append([numbers[0] for numbers in caught["operands"][:2]])
            assert "RESULT no error" in session.shown
            lines = [line_of("not_numbers.cu", mark) for mark in MARKS]
            seen[kind] = (places, operands)
            wanted[kind] = (
                [(kind, line, 2500, True, line != lines[-1]) for line in lines],
                OPERANDS[kind],
            )
    assert seen == wanted
