"""A table equals what the kernel computes, whatever the debugger would make of the expression."""

from random_expressions import OPEN, READY, check_against, some_expressions, source_for

from harness import at, compiled, emulated


def test_cells_equal_the_compilers(host, start):
    expressions = some_expressions(120) + (OPEN if host == "gpu" else [])
    source = source_for(expressions, "on_gpu" if host == "gpu" else "few")
    debugger = start(source, f"{source.name}:{READY}", "")
    debugger(f"tile run-to {source.name}:{READY + 1}")
    compiler = "clang++" if "clang" in host else "g++"
    program = compiled(source) if host == "gpu" else emulated(source, "-ccbin", compiler)
    assert check_against(program, expressions, debugger) == 0


def test_members_bases_and_references(host, start):
    debugger = start("members.cu", at("members.cu", "READY"), "")
    debugger(f"tile run-to {at('members.cu', 'INSIDE')}")
    expected = {
        "d >> 1": -2,
        "low - 4": -3,
        "(d == -3 ? 1 : 2.5) / 2": 0.5,
        "second >> 3": -3,
        "pair[d & 1] >> 1": -4,
        "((Second *)this)->second": -20,
        "((Both *)base)->first": 10,
        "reinterpret_cast<Second *>(this)->second": 10,
        "side == Side::LEFT": True,
        "members::t + d": -3,
        "this->wide": "5",
        "sizeof(wide)": 16,
    }
    if host.startswith(("gdb", "lldb")):  # cuda-gdb does not find this symbol.
        expected["limits::most >> 1"] = -5
    found = {each: debugger.column(f"--thread 0 --frame work -- {each}")[0] for each in expected}
    assert found == expected
    assert debugger.column("--frame work --where isnan(x) d") == [-1]
