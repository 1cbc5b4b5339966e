import functools

from harness import Terminal, at, compiled, line_of

ring = functools.partial(at, "ring_sum.cu")
travel = functools.partial(at, "travel.cu")
ONLY_FROZEN = "Only frozen work is left"


def state(debugger, selectors):
    """A warp that parks in a gate uses the registers that hold nothing."""
    return debugger.json(f"watch {selectors} $pc, t, gid, a, sum")["rows"]


def lines(debugger, selectors):
    return [(row["line"], row["count"]) for row in debugger.json(f"threads {selectors}")["rows"]]


def test_the_rest_of_a_full_grid_finishes(start):
    debugger = start("ring_sum.cu", ring("START"))
    debugger("tile focus 3 --thread 40")
    assert debugger.json(f"run-to {ring('LOOP')}")["outcome"] == "reached"
    table = debugger.json("watch gid, a, sum, s[t]")
    rows = table["rows"]
    assert table["by_debugger"] == [0] * 4
    assert [row["values"] for row in rows] == [[g, g / 2, 0, g / 2] for g in range(3072, 4096)]
    before = state(debugger, "--tile 3")
    assert debugger.json("freeze")["frozen"] == 1024
    shown = debugger("continue")
    assert ONLY_FROZEN in shown and "SM " not in shown
    assert debugger.value("done[0]") == "1999"
    assert state(debugger, "--tile 3") == before
    assert ONLY_FROZEN in debugger("continue")
    assert state(debugger, "--tile 3") == before
    debugger("tile thaw all")
    assert "bad=0" in debugger("continue")


def test_breakpoints_in_running_tiles_are_announced(start):
    debugger = start("ring_sum.cu", ring("START"), "4 64")
    debugger("tile freeze 1")
    before = state(debugger, "--tile 1")
    debugger(f"break {ring('STORE')} if blockIdx.x == 2 && t == 5")
    shown = debugger("continue")
    assert "Breakpoint 2" in shown and "SIG" not in shown
    assert debugger.value("gid") == "133"
    assert lines(debugger, "--tile 1") == [(line_of("ring_sum.cu", "START"), 64)]
    assert "__tilescope" not in debugger("tile stacks") + debugger("tile focus 1")
    assert debugger.column("--tile 1 gid") == list(range(64, 128))
    debugger("delete")
    assert ONLY_FROZEN in debugger("continue")
    assert state(debugger, "--tile 1") == before


def test_continue_from_a_frozen_warp_on_a_breakpoint(start):
    debugger = start("ring_sum.cu", ring("START"), "2 32")
    debugger("tile focus 0")
    debugger(f"tile run-to {ring('AFTERBAR')}")
    debugger(f"break {ring('AFTERBAR')}")
    debugger("tile freeze")
    before = state(debugger, "--tile 0")
    assert "Breakpoint 2" in debugger("continue")
    assert debugger.json("focus")["tile"] == [1, 0, 0]
    assert ONLY_FROZEN in debugger("continue")
    assert state(debugger, "--tile 0") == before


def test_no_stepping_command_moves_frozen_warps(start):
    debugger = start("ring_sum.cu", ring("START"), "1 128")
    debugger("tile run-to ring_sum.cu:12")
    assert debugger.json("freeze --thread 70")["frozen"] == 32
    before = state(debugger, "--thread 64-95")
    debugger("tile focus --thread 64")
    for command in ("next", "stepi", "step"):
        assert "frozen, so it did not move" in debugger(command)
    assert "frozen" in debugger.error(f"tile run-to {ring('LOOP')}")
    debugger("tile focus --thread 0")
    shown = "".join(debugger("next") for _ in range(3))
    assert "barrier" in shown
    for command in (f"until {ring('STORE')}", f"advance {ring('STORE')}", "continue"):
        assert ONLY_FROZEN in debugger(command)
        debugger("tile focus 0 --thread 0")
    assert state(debugger, "--thread 64-95") == before
    debugger("tile thaw")
    assert "bad=0" in debugger("continue")


def test_finish_leaves_a_frozen_tile(start):
    debugger = start("ring_sum.cu", ring("START"), "2 32")
    debugger("tile freeze 1")
    debugger(f"tile run-to --tile 0 {ring('HELPER')}")
    assert "in work" in debugger("finish")
    assert lines(debugger, "--tile 1") == [(line_of("ring_sum.cu", "START"), 32)]


def test_freezing_others_holds_queued_tiles_too(start):
    debugger = start("ring_sum.cu", ring("START"))
    debugger("tile focus 5")
    debugger("tile freeze --others")
    assert ONLY_FROZEN in debugger("continue")
    debugger("tile focus 0")
    assert debugger.value("done[0]") == "1"
    debugger("tile thaw all")
    assert "bad=0" in debugger("continue")


def test_waiting_for_a_frozen_tile_returns_the_prompt(start):
    debugger = start("travel.cu", travel("HANDOFF_START"), "handoff")
    debugger("tile freeze 1")
    assert "seem to wait for it" in debugger("continue")
    debugger("tile thaw 1")
    assert "RESULT no error" in debugger("continue")


def test_a_fault_in_a_running_tile_is_announced(start):
    debugger = start("travel.cu", travel("STRAY_START"), "stray")
    debugger("tile freeze 0")
    assert "CUDA Exception" in debugger("continue")


def test_run_kill_and_detach_end_a_freeze(start):
    debugger = start("ring_sum.cu", ring("START"), "4 64")
    for ending in ("run", "kill", "detach"):
        debugger("tile freeze 1")
        shown = debugger(ending)
        if ending == "kill":
            shown = debugger("run")
        assert "bad=0" in shown or debugger.read("bad=0")
        debugger(f"tbreak {ring('START')}")
        debugger("run")
        assert "No live thread" in debugger.error("tile watch --tile frozen t")


def test_ctrl_c_ends_a_continue(tmp_path):
    commands = ["tile set gates off", f"break {ring('START')}", "run", "delete", "tile freeze 3"]
    with Terminal(tmp_path, *commands, arguments=[compiled("ring_sum.cu")]) as terminal:
        terminal.enter("continue", r"SM \d+ of")
        terminal.keys("C-c")
        assert ONLY_FROZEN not in terminal.wait_for(r"(?s)SIGINT.*\(cuda-gdb\)$", 5)
        terminal.enter("tile thaw all")
        assert "bad=0" in terminal.enter("continue")
