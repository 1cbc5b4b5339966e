"""Variables whose location lists mislead, against a copy of their value in memory."""

import pytest

from harness import at

SHOWN = "BOTH_ARMS CHOSEN_BY_ANOTHER COPY_OF_AN_INDEX SUM_OF_A_LOOP AFTER_A_BREAK CASES INLINED"


@pytest.mark.parametrize("mark", [*SHOWN.split(), "AROUND_ASSEMBLY"])
def test_a_table_has_the_true_value(start, mark):
    debugger = start("homes.cu", at("homes.cu", mark))
    here = f"--where (long)$pc=={debugger.value('(long)$pc')}"
    truth = debugger.column(f"{here} truths[threadIdx.x]")
    assert truth and None not in truth
    # Before 13.1, cuda-gdb cannot safely be asked about a frame with no variable in a register.
    is_lost = debugger.value("x") == "<optimized out>" and "13.0" in debugger("show version")
    marked = [{"unavailable": "optimized out"}] * len(truth)
    assert debugger.column(f"{here} x") in ([truth, marked] if is_lost else [truth])


def test_a_variable_that_depends_on_the_path_taken_is_marked(start):
    debugger = start("homes.cu", at("homes.cu", "DEAD_AFTER_ONE_ARM"))
    assert "<optimized out>" in debugger("tile watch x")
