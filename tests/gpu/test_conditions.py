"""The PTX that conditions and columns become, run with no debugger."""

import os
import struct
import subprocess

import gate_conditions as gates
import pytest
import random_expressions
from gate_tools import build_for_gpu

FUNCTIONS = [
    *(f"{name}({x})" for name in ("ceil", "trunc", "round", "sqrt") for x in ("f * 5", "d * 1.5")),
    *(f"{name}(u << t)" for name in ("__popc", "__clz", "__ffs")),
    *(f"{name}(ull << 2 * t)" for name in ("__popcll", "__clzll", "__ffsll")),
    *(f"(float)__nv_bfloat16({x})" for x in ("d * 1e3", "ll", "t * 257", "ull", "f * 3e38f")),
    *(f"(float)__half({x})" for x in ("d * 1e-6", "t * 2049")),
    "copysign(2.0, d)",
    "fmaf(f, f, -0.09f)",
    "(bool)signbit(d)",
    "__hisinf(__float2half(f))",
    "(float)__hmax(h, __float2half(f))",
    "llabs(ll)",
    "ll / (t - 50) + ull % (t + 1)",
    "__float_as_int(t * 0.3f)",
]


@pytest.fixture(scope="module")
def probe():
    return build_for_gpu("probe_conditions")


@pytest.fixture(scope="module")
def architecture():
    query = ["nvidia-smi", "-i", "0", "--query-gpu=compute_cap", "--format=csv,noheader"]
    return os.environ.get("TILESCOPE_ARCH") or "sm_" + subprocess.check_output(
        query, text=True
    ).strip().replace(".", "")


@pytest.mark.parametrize("is_debug", [True, False])
def test_random_expressions_equal_the_kernels(probe, architecture, tmp_path, is_debug):
    expressions = random_expressions.some_expressions(250) + random_expressions.OPEN + FUNCTIONS
    source, ptx = random_expressions.source_for(expressions, "gated"), tmp_path / "random.ptx"
    command = ["nvcc", "-G", "-w", "-fmad=false", f"-arch={architecture}", "-ptx"]
    subprocess.run([*command, source, "-o", ptx], check=True)
    line = random_expressions.READY + 1
    answers = gates.compile_all(
        probe, ptx, [gates.request(line, each, each) for each in expressions]
    )
    assert [
        text for text, each in zip(expressions, answers, strict=True) if not each["columns"]
    ] == []
    cubin = gates.assemble(ptx, answers, architecture, is_debug)
    cells, records = gates.launch(cubin, "_Z8work_outP4Cell", (5, 3, 3), 45 * 16 * len(answers))
    cells = [bits for (bits,) in struct.iter_unpack("8xQ", cells)]
    wrong = {}
    for index, (text, answer) in enumerate(zip(expressions, answers, strict=True)):
        for t, (bits, missing, matches) in enumerate(records[index][:45]):
            ours = gates.number(answer, bits)
            true = gates.number(answer, cells[t * len(answers) + index])
            if (repr(ours), missing, matches) != (repr(true), 0, bool(true)):
                wrong[text] = (t, ours, true, missing, matches)
    assert wrong == {}


@pytest.mark.parametrize("build", ["debug", "optimised"])
def test_every_kind_of_home(probe, architecture, tmp_path, build):
    is_debug = build == "debug"
    cases = gates.PARAMETERS + gates.VARIABLES * is_debug
    narrowed = gates.NARROWED * is_debug
    requests = [gates.request(mark, text, text) for mark, text, _ in cases]
    requests += [gates.request("READY", text) for text, _ in narrowed]
    ptx = gates.stored_ptx(build, tmp_path)
    answers = gates.compile_all(probe, ptx, requests)
    cubin = gates.assemble(ptx, answers, architecture, is_debug)
    _, records = gates.launch(cubin, "homes", (32, 1, 1), 128, gates.ARGUMENTS)
    wrong = {}
    for (_, text, expected), answer, threads in zip(cases, answers, records, strict=False):
        for t, (bits, missing, matches) in enumerate(threads[:32]):
            value = None if missing & 1 else gates.number(answer, bits)
            is_undecided = bool(missing & gates.UNDECIDED) or not answer["is_exact"]
            if (value, matches, is_undecided) != (expected(t), value != 0, value is None):
                wrong[text] = (t, value, expected(t), missing, matches)
    for (text, expected), threads in zip(narrowed, records[len(cases) :], strict=True):
        if [matches for _, _, matches in threads[:32]] != [expected(t) for t in range(32)]:
            wrong[text] = threads[:32]
    assert wrong == {}
