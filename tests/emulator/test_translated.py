"""Programs that nvcc itself built, under `tile set emulate on`: variables, calls and catches."""

import contextlib
import functools
import re
import subprocess

import pytest

from conformance.hosts import Gdb
from harness import (
    CUDA_GDB,
    GDB_WITHOUT_GLIBC,
    at,
    built_by_nvcc,
    emulated,
    init_line,
    line_of,
    other_debugger,
)
from lldb_harness import LLDB_WITHOUT_GLIBC, Lldb

SOURCE = "translated.cu"
OPTIMISED = ("-O3", "-lineinfo")
NO_VALUE = {"unavailable": "no value"}
place = functools.partial(at, SOURCE)
line = functools.partial(line_of, SOURCE)
in_both = pytest.mark.parametrize("kind", ["gdb", "lldb"])


@pytest.fixture
def load():
    with contextlib.ExitStack() as stack:

        def start(kind="gdb", flags=(), source=SOURCE):
            program = built_by_nvcc(source, *flags)
            if kind == "gdbserver":
                program = emulated(source)
                debugger = stack.enter_context(Gdb(*GDB_WITHOUT_GLIBC, program, executable="gdb"))
                debugger("set sysroot /")
                debugger(f"target remote | gdbserver - {program} accesses")
                return debugger
            if kind == "gdb":
                debugger = Gdb(*GDB_WITHOUT_GLIBC, program, executable="gdb")
            elif kind == "cuda-gdb":
                debugger = Gdb(program, executable=CUDA_GDB)
            elif kind == "lldb":
                debugger = Lldb(*LLDB_WITHOUT_GLIBC, program)
            else:
                debugger = Lldb(
                    *LLDB_WITHOUT_GLIBC, program, executable=other_debugger("NEWEST_LLDB")
                )
            stack.enter_context(debugger)
            debugger("tile set emulate on")
            return debugger

        yield start


def caught(debugger, *keys):
    event = debugger.json("focus")["catch"]
    return [event[key] for key in keys]


@in_both
def test_a_variable_has_a_value_from_its_assignment_to_the_end_of_its_scope(load, kind):
    debugger = load(kind)
    debugger.break_at("variables<float, 8>")
    debugger.run("variables")
    assert debugger.json("focus")["line"] == line("FIRST")  # And not the host's stub.
    assert debugger.column("t") == [NO_VALUE] * 8
    assert (debugger.value("N"), debugger.value("sizeof(T)")) == ("8", "4")
    debugger.delete_breakpoints()
    debugger("tile focus 1")
    debugger(f"tile run-to {place('CHOSEN')}")
    # nvcc's own list puts `row` into the register of `slot` here.
    assert (debugger.column("row"), debugger.column("slot")) == ([1] * 8, [100] * 8)
    assert debugger.column("odd_only") == [t if t % 2 else NO_VALUE for t in range(8)]
    debugger(f"tile run-to {place('END')}")
    assert debugger.column("sum") == debugger.column("s[t]") == [9 * t + 9 for t in range(8)]


def test_assignments_calls_and_results(load):
    debugger = load()
    debugger(f"break {place('LOOP')} if i == 1")
    debugger("run variables")
    debugger("delete")
    debugger("set var sum = 50")
    debugger("set var rounds = 2")
    assert debugger.value("split(2.25, 10)") == "{whole = 12, part = 0.25}"
    assert debugger.value("widen(split(2.25, 10))") == "{values = {12, 0.25, 9}}"
    debugger("step")
    assert re.match(r"#0 +triple \(value=1\).*\n#1 +variables<float, 8> ", debugger("bt"))
    debugger(f"until {line('CALL')}")
    debugger(f"advance {line('SPLIT')}")
    assert "{whole = 72, part = 0.5}" in debugger("finish")
    assert debugger.value("s[0]") == "53"
    assert "exited with code 0110" in debugger("continue")


def test_watchpoints_keep_to_their_thread_and_their_tile(load):
    debugger = load()
    debugger(f"tile break {place('LOOP')} --tile 1 --thread 2")
    debugger("run variables")
    debugger("delete")
    debugger("watch sum")
    assert "Old value = 0\nNew value = 6" in debugger("continue")
    assert "New value = 15" in debugger("continue")
    debugger("delete")
    debugger("watch -l s[1]")
    assert "New value = 18" in debugger("continue")
    assert debugger.value("blockIdx.x") == "1"
    assert "exited" in debugger("continue")


@in_both
def test_optimised_code_has_lines_and_inlined_frames(load, kind):
    debugger = load(kind, OPTIMISED)
    debugger(f"tile break {place('TRIPLE')}")
    debugger.run("variables")
    frames = re.findall(r".*(triple|variables)\b.* at \S*translated.cu:(\d+)", debugger("bt"))
    assert frames == [("triple", str(line("TRIPLE"))), ("variables", str(line("LOOP")))]


@in_both
def test_catches_of_accesses(load, kind):
    debugger = load(kind)
    debugger(f"tile catch write out[9] --at {place('ALLOCATED')}")
    shown = debugger.run("accesses")
    assert re.search(r"about to write out\[9\] at \S*: 0 becomes 1.5", shown)
    assert caught(debugger, "tile", "thread", "line") == [[1, 0, 0], [1, 0, 0], line("STORE")]
    assert debugger.column("--thread 1 out[9]") == [0]
    debugger('tile catch write totals::count --where "$value == 20"')
    assert "already carried" in debugger.resume()
    assert caught(debugger, "element", "old", "new") == ["(totals::count)[3]", 13, 20]
    assert caught(debugger, "line") == [line("ATOMIC")]
    assert "exited" in debugger.resume()


@in_both
def test_a_catch_of_a_variable_can_be_set_before_each_run(load, kind):
    debugger = load(kind)
    for _ in range(2):
        shown = debugger('tile catch write totals::count[3] --where "$value == 20"')
        assert "pending" in shown and "error" not in shown
        debugger.run("accesses")
        assert caught(debugger, "old", "new", "line") == [13, 20, line("ATOMIC")]
        debugger.delete_breakpoints()
        assert "exited" in debugger.resume()


def test_ctrl_c_just_before_a_hit_is_judged_loses_no_line(load):
    debugger = load(source="walked.cu")
    start = at("walked.cu", "START")
    debugger(f"tbreak {at('walked.cu', 'STORE')}")
    debugger.run()
    # GDB asks this breakpoint first. No line of Python runs, so the signal is still pending after.
    debugger.python(
        "import ctypes, functools, os\n"
        f"presser = type('Presser', (gdb.Breakpoint,), {{}})({start!r})\n"
        "presser.stop = functools.partial(ctypes.CDLL(None).kill, os.getpid(), 2)\nresult = 0"
    )
    debugger(f'tile trace --launch 1 --thread 5 {start} "gid=%d", gid')
    shown = debugger.resume()
    assert "RESULT" not in shown
    debugger("python presser.delete()")
    for _ in range(3):
        shown += "" if "RESULT" in shown else debugger.resume()
    assert sorted(map(int, re.findall(r"gid=(\d+)", shown))) == list(range(5, 480, 96))


@in_both
def test_a_write_catch_stops_at_the_copies_that_change_its_bytes(load, kind):
    debugger = load(kind)
    debugger(f"tile catch write out[9] --at {place('ALLOCATED')}")
    shown = debugger.run("copies")
    assert "cudaMemcpy has changed out[9] from 0 to 2.5" in shown and place("COPY") in shown
    shown = debugger.resume()
    assert "cudaMemset has changed out[9] from 2.5 to 0" in shown and place("MEMSET") in shown
    assert debugger.value("words[1][1] + 0") == str(ord("o"))
    assert "exited" in debugger.resume()


LARGE = """__device__ float large[5 << 20];
__global__ void fill() { large[blockIdx.x] = 1; }
int main() {
    int *some, *gone;
    cudaMalloc(&some, 40), cudaMalloc(&gone, 40), cudaFree(gone), fill<<<100, 1>>>();
    cudaDeviceSynchronize();
    return cudaMemcpyToSymbol(large, "abc", 4, 19 << 20);
}
"""


def test_exited_tiles_a_large_variable_and_the_ends_of_allocations(load, tmp_path):
    (tmp_path / "large.cu").write_text(LARGE)
    debugger = load(source=tmp_path / "large.cu")
    debugger("tile break large.cu:2 --tile 3")
    debugger.run()
    debugger("tile freeze")
    assert "Only frozen" in debugger.resume()
    assert "not-resident" not in debugger("tile list")
    assert "has exited. To catch" in debugger.error("tile focus 99")
    assert "belongs to a new display" in debugger.error("tile display --group blockIdx.x")
    debugger("tile thaw all")
    debugger.delete_breakpoints()
    debugger.break_at("large.cu:7")
    assert "only the first 16 MB of the device variable `large`" in debugger.resume()
    assert len(debugger.json("array --shape 8 some + 2")["values"]) == 8
    assert "it ends 32 bytes after" in debugger.error("tile array --shape 9 some + 2")
    assert f"{int(debugger.value('(long)some')) + 8:#x}" in debugger(
        "tile catch write some + 2 --bytes 4"
    )
    assert "has been freed" in debugger.error("tile array --shape 1 gone")
    debugger("tile catch write large")
    assert "large[4980736]" in debugger.resume()


@pytest.mark.parametrize("flags", [(), OPTIMISED], ids=["debug", "optimised"])
def test_catches_of_nans_and_infinities(load, flags):
    debugger = load(flags=flags)
    debugger("tile catch nan")
    debugger("tile catch inf")
    debugger("run floats")
    stops = []
    for _ in range(3):
        stops.append(caught(debugger, "kind", "thread", "line", "made", "formula"))
        shown = debugger("continue")
    assert "exited" in shown
    assert [stop[:4] for stop in stops] == [
        ["nan", [5, 0, 0], line("QUOTIENT"), True],
        ["inf", [6, 0, 0], line("LOGARITHM"), True],
        ["nan", [7, 0, 0], line("USE"), False],
    ]
    assert stops[0][4] == "0 / 0"


def test_an_editor_is_told_why_and_where_the_program_stopped():
    commands = f"{init_line()}\ntile set emulate on\nrun fault\n"
    command = ["gdb", "-nx", "-q", *GDB_WITHOUT_GLIBC, "-i=mi", built_by_nvcc(SOURCE)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as gdb:
        gdb.stdin.write(commands)
        gdb.stdin.flush()
        stop = next(each for each in gdb.stdout if each.startswith("*stopped"))
        gdb.communicate("-gdb-exit\n", timeout=20)
    assert 'reason="breakpoint-hit"' in stop and f'line="{line("STORE")}"' in stop


@pytest.mark.parametrize("builder", ["cc", "nvcc"])
def test_a_kernels_symbols_are_known_before_the_run(builder):
    program = emulated(SOURCE) if builder == "cc" else built_by_nvcc(SOURCE)
    with Gdb(*GDB_WITHOUT_GLIBC, program, executable="gdb") as debugger:
        if builder == "nvcc":
            debugger("tile set emulate on")
        debugger("set breakpoint pending off")
        debugger("display 6 * 7")
        assert debugger("list split").count("// SPLIT") == 1
        debugger(f'dprintf {place("TRIPLE")},"value %d\\n", value')
        debugger(f"break {place('LOOP')} if i == 1 && t == 5")
        debugger(f"break {place('SPLIT')} if more == 100")
        for _ in range(2):
            shown = debugger("run variables")
            assert "value 5" in shown and "6 * 7 = 42" in shown and "rror" not in shown
            assert (debugger.value("i"), debugger.value("t")) == ("1", "5")
        debugger("delete 1 2")
        assert "more=100" in debugger("continue")


@in_both
def test_the_host_sees_a_device_variables_value(load, kind):
    debugger = load(kind)
    debugger(f"b {place('RETURN')}")
    debugger("run accesses")
    assert debugger.value("totals::count[1]" if kind == "gdb" else "count[1]") == "12"


def test_the_host_assigns_to_a_device_variable(load):
    debugger = load()
    debugger(f"b {place('ALLOCATED')}")
    debugger(f"b {place('RETURN')}")
    debugger("run accesses")
    debugger("set var totals::count[1] = 100")
    assert "host's copy" not in debugger("continue")
    assert debugger.value("totals::count") == "{8, 112, 16, 20}"


def test_lldb_says_that_the_host_cannot_assign_to_it(load):
    debugger = load("lldb")
    debugger(f"b {place('ALLOCATED')}")
    debugger("run accesses")
    assert "host's copy" not in debugger("next")
    debugger("expression count[1] = 100")
    assert "copy of the device variable `totals::count`" in debugger("continue")


def freeze_inside_a_statement(debugger):
    is_gdb = isinstance(debugger, Gdb)
    debugger.delete_breakpoints()
    debugger("watch -l out[10]" if is_gdb else "watchpoint set expression -s 4 -- &out[10]")
    debugger.resume()
    debugger("delete" if is_gdb else "watchpoint delete --force")
    debugger("tile freeze")
    return debugger.value("(long)$pc")


@pytest.mark.parametrize("kind", ["gdb", "gdbserver", "cuda-gdb", "lldb", "newest-lldb"])
def test_a_frozen_thread_does_not_finish_its_statement(load, kind):
    debugger = load(kind)
    debugger(f"tile break {place('STORE')} --tile 1 --thread 2")
    debugger.resume() if kind == "gdbserver" else debugger.run("accesses")
    pc = freeze_inside_a_statement(debugger)
    finish = "thread step-out" if "lldb" in kind else "until"
    for command in ("continue", "next", "step", "stepi" if "lldb" not in kind else "si", finish):
        assert debugger.value("split(2.25, 10).whole") == "12"
        shown = debugger(command)
        assert "frozen" in shown and "SIG" not in shown, command
        assert debugger.value("(long)$pc") == pc and "accesses" in debugger("bt"), command
    if "lldb" not in kind:
        debugger("break *$pc if t == 2")
        assert "Only frozen work is left" in debugger.resume()
        debugger.delete_breakpoints()
    debugger("tile focus --thread 3")
    debugger("tile focus --thread 2")
    assert "Only frozen work is left" in debugger.resume()
    assert (debugger.value("(long)$pc"), debugger.value("t")) == (pc, "2")
    debugger("tile thaw all")
    assert "exited" in debugger.resume()


def test_lldb_gives_a_catch_its_reason_during_a_step(load):
    debugger = load("lldb")
    debugger(f"tile break {place('QUOTIENT')} --thread 5")
    debugger.run("floats")
    debugger.delete_breakpoints()
    debugger("tile catch nan")
    shown = debugger("next")
    assert "stop reason = tile catch" in shown and "SIGSTOP" not in shown
    assert caught(debugger, "thread", "line") == [[5, 0, 0], line("QUOTIENT")]


# As the runtime is about to call, makes its signal and that of another thread both pending.
COINCIDE = """
import ctypes, signal
def coincide(frame, location, namespace):
    location.SetEnabled(False)
    process = frame.thread.process
    flags = process.target.FindSymbols("tilescope_signalling")[0].symbol.addr
    process.WriteMemory(flags.GetLoadAddress(process.target), bytes([1, 1]), lldb.SBError())
    for thread, number in zip(process, (signal.SIGSTOP, signal.SIGILL)):
        ctypes.CDLL(None).tgkill(process.id, thread.id, number)
    return False
result = None
"""


def test_lldb_gives_reasons_to_two_threads_that_stop_at_once(load):
    debugger = load("lldb")
    debugger(f"tile break {place('STORE')}")
    debugger.run("threads")
    debugger.delete_breakpoints()
    debugger.python(COINCIDE)
    debugger("breakpoint set --name tilescope_stop --ignore-count 1")
    debugger("breakpoint command add --python-function coincide")
    debugger.resume()
    device, other = debugger("thread list").split("thread #")[1:]
    assert "stop reason = CUDA fault" in device and "accesses" in device
    assert "stop reason = signal SIGILL" in other


def test_lldbs_watchpoints_keep_to_their_tile(load):
    debugger = load("lldb")
    debugger(f"tile break {place('LOOP')} --tile 1 --thread 2")
    debugger.run("variables")
    debugger.delete_breakpoints()
    debugger("watchpoint set expression -s 4 -- &s[1]")
    debugger("tile focus 0")
    assert "stop reason = watchpoint" in debugger.resume()
    assert (debugger.json("focus")["tile"], debugger.value("s[1]")) == ([1, 0, 0], "18")
    assert "exited" in debugger.resume()


@in_both
def test_step_passes_over_a_launch(load, kind):
    debugger = load(kind)
    debugger.break_at(place("ALLOCATED"))
    debugger.run("variables")
    lines = []
    for _ in range(4):
        debugger("step")
        lines += re.findall(r"#0\b.*\bmain\b.*\s+at \S*translated.cu:(\d+)", debugger("bt"))
    assert len(lines) == 4 and int(lines[-1]) > line("ALLOCATED") + 1


@in_both
def test_races_on_before_the_run_needs_no_special_build(load, kind):
    debugger = load(kind, source="hosts.cu")
    debugger("tile races on")
    assert "write-after-write on cell" in debugger.run("racy")
    assert debugger.json("focus")["line"] == line_of("hosts.cu", "RACE")


@in_both
def test_a_kernel_without_lines_stops_once_for_each_tile(load, kind):
    debugger = load(kind, flags=("-O3",))
    debugger("tile break accesses")
    stops = [debugger.run("accesses"), debugger.resume()]
    assert all(f"8 threads: all threads of tile {tile}" in stops[tile] for tile in (0, 1))
    assert "accesses" in debugger("bt") and "exited" in debugger.resume()


def test_cuda_gdb_stops_in_a_kernel_without_lines():
    with Gdb(built_by_nvcc(SOURCE, "-g"), executable=CUDA_GDB) as debugger:
        debugger("tile set emulate on")
        debugger("break main")
        debugger("run accesses")
        debugger("tbreak accesses")
        debugger("continue")
        assert debugger.json("focus")["thread"] == [0, 0, 0]
        following = re.findall(r"0x\w+(?= <)", debugger("x/2i $pc"))[1]
        debugger(f"tbreak *{following}")
        debugger("continue")
        assert debugger.value(f"$pc == {following}") in ("1", "true")
