"""Random expressions on a GPU's dump, against a compiler in every thread."""

from random_expressions import check_against, some_expressions, source_for

from harness import emulated, load_unrecognised

OPTIONS = "--tile 0 --frame values"


def test_cells_equal_the_compilers(dump):
    expressions = some_expressions(600)
    program = emulated(source_for(expressions, "many"), "-ccbin", "g++")
    assert check_against(program, expressions, dump("values"), OPTIONS) == 0


def test_cells_equal_the_compilers_when_the_debugger_reads_every_variable(dump):
    expressions = some_expressions(120)
    program = emulated(source_for(expressions, "few"), "-ccbin", "g++")
    debugger = load_unrecognised(dump("values", load=False))
    assert check_against(program, expressions, debugger, OPTIONS, step=4) > 1000
    # Thread 1 is inside a callee, where the debugger takes this from the wrong registers.
    assert debugger.column("--thread 1-2 ll + 1") == [
        {"unavailable": "the debugger would misread it"},
        -18 * 3000000007 + 1,
    ]
