"""Symbols without a debugger, and expressions without a thread."""

import os
import shutil
import subprocess

import pytest
from loaded_cubins import build_probe, load

from conformance.hosts import Gdb
from harness import BUILD, CUDA_GDB, Debugger, at, other_debugger, source_path, unpacked
from lldb_harness import Lldb

# For each instruction of the selected frame's function: its line, and the functions there.
ASK_CUDA_GDB = """
frame = gdb.selected_frame()
while frame.type() == gdb.INLINE_FRAME:
    frame = frame.older()
space, outer = gdb.current_progspace(), frame.function()
block = space.block_for_pc(int(outer.value().address))
while not block.superblock.is_static:
    block = block.superblock
places = []
for pc in range(block.start, block.end, 16):
    line, functions, inner = gdb.find_pc_line(pc), [], space.block_for_pc(pc)
    while inner:
        if inner.function:  # An inlined function's symbol has the line of its call.
            functions.append((inner.function.print_name, inner.function.line))
        inner = inner.superblock
    if line.symtab:
        places.append((pc, line.symtab.filename, line.line, functions))
result = [each.filename for each in gdb.objfiles() if each.is_file], places
"""


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    program = build_probe("probe_symbols", tmp_path_factory.mktemp("symbols"))

    def ask(files, locations):
        """For each location, its frames as (address, function, file, line), or else the error."""
        lines = subprocess.check_output(
            [program, *files], input="\n".join(locations) + "\n", text=True
        ).splitlines()
        answers = []
        for line in lines:
            words = line.split("\t")
            frames = zip(map(int, words[:-1:4]), words[1::4], words[2::4], map(int, words[3::4]))
            answers.append(list(frames) or line)
        return answers

    return ask


def demangled(symbols):
    names = subprocess.check_output(["c++filt"], input="\n".join(symbols), text=True)
    return dict(zip(symbols, names.splitlines()))


def bare(function):
    return function.split("(")[0].split("<")[0].split()[-1]


@pytest.mark.parametrize(
    "name", ["values", "values_lineinfo", "deep_inline", "deep_inline_lineinfo", "pipeline4"]
)
def test_cubins_alone_agree_with_cuda_gdb(dump, probe, name):
    debugger = dump(name)
    files, places = debugger.python(ASK_CUDA_GDB)
    answers = probe(files, [f"*{pc}" for pc, *_ in places])
    names = demangled(list({frame[1] for frames in answers for frame in frames}))
    assert len(places) == len(answers) > 20
    is_optimised, deepest = "lineinfo" in name or name == "pipeline4", 0
    for (pc, file, line, functions), frames in zip(places, answers):
        if frames[0][1].startswith("__cuda_sm"):  # cuda-gdb gives it the kernel's last line.
            assert frames[0][3] == 0
            continue
        lines = [(os.path.basename(frame[2]), frame[3]) for frame in frames]
        chain = [bare(names[frame[1]]) for frame in frames]
        deepest = max(deepest, len(chain))
        if is_optimised:  # cuda-gdb knows one line of the chain, and its outermost function.
            assert (os.path.basename(file), line) in lines, hex(pc)
            assert bare(functions[-1][0]) == chain[-1], hex(pc)
        else:
            assert (os.path.basename(file), line) == lines[0], hex(pc)
            assert [bare(function) for function, _ in functions] == chain, hex(pc)
            assert [call for _, call in functions[:-1]] == [call for _, call in lines[1:]], hex(pc)
    assert deepest >= 3 or not name.startswith("deep_inline")


def test_cubins_alone_find_lines_and_functions(dump, probe):
    debugger = dump("values")
    files, _ = debugger.python(ASK_CUDA_GDB)
    start, symbol, entry = debugger.python(
        "function = gdb.selected_frame().function()\n"
        "result = gdb.decode_line('values.cu:30')[1][0].pc, function.linkage_name, "
        "int(function.value().address)"
    )
    questions = ["values.cu:30", symbol, "values.cu:99999", "*16", "30", "values.cu:30 if t"]
    line, function, *refusals = probe(files, questions)
    assert line[0][0] == start
    assert function[0][:2] == (entry, symbol)
    assert refusals == [
        "failed: No cubin has code at values.cu:99999.",
        "failed: No cubin has code at 0x10.",
        "unsupported: Cubins alone cannot give a current file. Use a debugger.",
        'failed: "if t" is not part of a location. Remove it.',
    ]


def compile_at(debugger, expression, pc):
    """The tree, or the name of the error's kind."""
    return debugger.python(
        "from tilescope import _core\n"
        f"try:\n result = _core.compile_at({expression!r}, {pc})\n"
        "except _core.Error as error:\n result = type(error).__name__"
    )


def nodes_of(tree):
    return [tree, *(node for operand in tree[4] for node in nodes_of(operand))]


def homes_in(tree):
    return dict(node[3] for node in nodes_of(tree) if node[0] == "variable")


@pytest.mark.parametrize("variable", ["CUDA_GDB", "CUDA_GDB_12_9"])
def test_compiling_in_a_cubin_that_has_never_run(tmp_path, variable):
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")
    cubin = tmp_path / "members.cubin"
    command = ["nvcc", "-G", "-arch=sm_90", "-cubin", source_path("members.cu"), "-o", cubin]
    subprocess.run(command, check=True)
    load(cubin)
    executable = CUDA_GDB if variable == "CUDA_GDB" else other_debugger(variable)
    with Debugger(cubin, executable=executable) as debugger:
        assert debugger.python("result = gdb.selected_thread()") is None
        inside, ready = (
            debugger.python(f"result = gdb.decode_line('{at('members.cu', mark)}')[1][0].pc")
            for mark in ("INSIDE", "READY")
        )
        tree = compile_at(debugger, "x * 2 + low + ((Both *)base)->first", inside)
        assert tree[:2] == ["add", "float"]
        homes = {name: [home[2:4] for home in each] for name, each in homes_in(tree).items()}
        assert homes.keys() == {"x", "this", "base"}
        assert homes["x"] == [["register", "%f1"]]
        # nvcc mangles the enumerators of a scoped enumeration, and does not mark it as one.
        left = compile_at(debugger, "Side::LEFT", inside)
        assert left[:2] == ["constant", "enum Side"] and left[3] % 2**16 == 2**16 - 3
        assert compile_at(debugger, "side == Side::LEFT", inside)[:2] == ["equal", "bool"]
        member = compile_at(debugger, "both.pair[threadIdx.x & 1]", ready)
        assert member[1:3] == ["short", True]
        assert [home[2] for home in homes_in(member)["both"]] == ["frame"]
        assert compile_at(debugger, "both", inside) == "NotFound"
        assert compile_at(debugger, "$R1", inside) == "Unsupported"
        assert compile_at(debugger, "x = 1", inside) == "Error"


def test_an_address_does_not_depend_on_the_focus(dump):
    debugger = dump("stale")
    if debugger.python("from tilescope.gdb import homes\nresult = homes.is_before_13_1()"):
        pytest.skip("before 13.1, cuda-gdb can be asked only from a frame with a live register")
    pc = debugger.python("result = gdb.selected_frame().older().pc() - 1")
    homes = homes_in(compile_at(debugger, "row + step", pc))
    assert [home[2:4] for home in homes["row"]] == [["register", "%r1"], ["register", "%r6"]]
    assert homes["row"][0][1] == homes["row"][1][0] <= pc < homes["row"][1][1]
    assert [(home[2], home[4]) for home in homes["step"]] == [("address", 0x218)]
    assert debugger.python("result = gdb.selected_frame().level()") == 0


def test_an_older_cuda_gdb_is_not_asked_for_a_register_too_soon():
    with Debugger(executable=other_debugger("CUDA_GDB_12_9")) as debugger:
        debugger("set print frame-arguments none")
        debugger(f"target cudacore {unpacked('values')}")
        pc = debugger.python("result = gdb.selected_frame().pc()")
        homes = homes_in(compile_at(debugger, "ll", pc))
        assert [home[2:4] for home in homes["ll"]] == [["register", "%rd1"]]


@pytest.mark.parametrize("kind", [Gdb, Lldb])
def test_compiling_before_the_program_starts(kind, tmp_path):
    line, ptx, kernels = at("hosts.cu", "READY"), tmp_path / "hosts.ptx", tmp_path / "kernels.so"
    subprocess.run(["nvcc", "-G", "-ptx", source_path("hosts.cu"), "-o", ptx], check=True)
    subprocess.run([BUILD / "tilescope", "translate", "--lines", ptx, kernels], check=True)
    with kind(kernels) as debugger:
        if kind is Gdb:
            code = f"result = gdb.decode_line({line!r})[1][0].pc"
        else:
            code = (
                "from tilescope.lldb import locations\n"
                f"result = locations.places({line!r})[0].file_addr"
            )
        pc = debugger.python(code)
        tree = compile_at(debugger, "(real)word + quad.y + (colour == GREEN)", pc)
        assert tree[:2] == ["add", "float"]
        homes = homes_in(tree)
        assert {name: each[0][2] for name, each in homes.items()} == dict.fromkeys(
            ["word", "quad", "colour"], "frame"
        )
        assert len({each[0][4] for each in homes.values()}) == 3
        assert 5 in [node[3] for node in nodes_of(tree) if node[0] == "constant"]
        assert compile_at(debugger, "missing + 1", pc) == "NotFound"
