"""Conditions and columns as PTX. tests/gpu/test_conditions.py checks what that computes."""

import re
import shutil

import gate_conditions as gates
import pytest
from gate_conditions import WRITE, request
from loaded_cubins import build_probe

NEVER = "mov.pred %ts_match, 0;\n"


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    return build_probe("probe_conditions", tmp_path_factory.mktemp("conditions"))


@pytest.fixture
def ask(probe, tmp_path):
    def answer(build, *arguments, **options):
        ptx = gates.stored_ptx(build, tmp_path)
        (only,) = gates.compile_all(probe, ptx, [request(*arguments, **options)])
        return only

    return answer


@pytest.mark.parametrize("build", ["debug", "optimised"])
def test_probe_compiles_every_kind_of_home(probe, tmp_path, build):
    cases = gates.PARAMETERS + gates.VARIABLES * (build == "debug")
    ptx = gates.stored_ptx(build, tmp_path)
    answers = gates.compile_all(probe, ptx, [request(mark, text, text) for mark, text, _ in cases])
    for (_, text, expected), answer in zip(cases, answers, strict=True):
        assert answer["columns"], text
        assert answer["is_exact"] == (text != "later"), text
        assert answer["missing"] or None not in map(expected, range(32)), text
    if not shutil.which("ptxas"):
        pytest.skip("there is no ptxas")
    assert gates.assemble(ptx, answers, "sm_75", build == "debug")


def test_probe_takes_no_register_that_one_branch_gives_to_another_variable(ask, tmp_path):
    (home,) = re.findall(r"%r\d+", ask("debug", "READY", column="row")["columns"])
    text = gates.stored_ptx("debug", tmp_path).read_text()
    kernel = text[text.index(".entry homes") :].split("$L__func_end")[0]
    assert len(re.findall(rf"\t{home},", kernel)) == 1


@pytest.mark.parametrize(
    ("build", "mark", "condition", "narrows", "is_exact"),
    [
        ("debug", "READY", "(long)&out[t] == 4", True, True),
        ("debug", "READY", "*mine > 0", True, False),
        ("debug", "READY", "t == 1 && sin(scale) > 0", True, False),
        ("debug", "READY", "t == 1 || sin(scale) > 0", False, False),
        ("debug", "READY", "t == 1 && later == 2", True, False),
        ("debug", "READY", "inner == 1", False, False),
        ("debug", "READY", "unused_here[0] == 1", False, False),
        ("debug", "IN_OTHER", "unused_here[0] == 1", True, True),
        # The engine would take `row` from the caller, and `sum` from either.
        ("debug", "IN_METHOD", "row == 1", False, False),
        ("debug", "IN_METHOD", "row == 1 && threadIdx.x == 2", True, False),
        ("optimised", "READY", "count == 150 && blockIdx.x == 70001", True, True),
        ("optimised", "READY", "t == 1", False, False),
        # Its gate is at the kernel's start, and memory may change before the line.
        ("optimised", "READY", "out[0] == 1", False, False),
    ],
)
def test_probe_says_how_far_a_condition_narrows(ask, build, mark, condition, narrows, is_exact):
    answer = ask(build, mark, condition)
    assert (bool(answer["condition"]), answer["is_exact"]) == (narrows, is_exact)


@pytest.mark.parametrize(("build", "name"), [("debug", "row"), ("optimised", "count")])
def test_probe_lets_no_thread_of_another_kernel_match_a_catch(ask, build, name):
    assert ask(build, "IN_OTHER", f"{name} == 1 || $value > 0", kind=WRITE)["condition"] == NEVER
    # The engine must get to say that a name is unknown.
    assert ask(build, "IN_OTHER", "slip == 1", kind=WRITE)["condition"] is None
    assert ask(build, "IN_OTHER", f"{name} == 1")["condition"] is None


@pytest.mark.parametrize(
    ("column", "type_", "reads"),
    [
        ("spill[threadIdx.x]", "int", "spill"),
        ("primes[2]", "int", "primes"),
        ("limits::most", "int", "_ZN6limits4mostE"),
    ],
)
def test_probe_reads_the_variables_of_optimised_code(ask, tmp_path, column, type_, reads):
    answer = ask("optimised", "READY", "1", column, kind=gates.TRACE)
    assert answer["type"] == type_ and reads in answer["columns"]
    if not shutil.which("ptxas"):
        pytest.skip("there is no ptxas")
    assert gates.assemble(gates.stored_ptx("optimised", tmp_path), [answer], "sm_75", False)


def test_probe_leaves_shared_memory_that_the_kernel_does_not_use_to_a_stop(ask):
    assert ask("optimised", "READY", "unused_here[0] == 1", kind=WRITE)["condition"] is None


def test_probe_follows_the_function_of_in(ask):
    own, outer = (ask("debug", "INLINED", column="t", function=name) for name in ("-", "homes"))
    assert own["columns"] and outer["columns"] and own["columns"] != outer["columns"]
    assert ask("debug", "READY", "1", kind=WRITE, function="twice")["condition"] == NEVER
    assert ask("debug", "IN_METHOD", column="x", function="homes")["columns"] is None


def test_probe_describes_columns(ask):
    answer = ask("debug", "READY", "100 / t", "later")
    assert (answer["missing"], answer["undecided"]) == ("optimized out", "Division by zero")
    assert (answer["is_exact"], answer["unit"]) == (True, "conditions.cu")
    assert ask("debug", "READY", column="side")["type"] == "Side"
    assert ask("debug", "READY", column="counter")["columns"] is None
