"""What belongs to one call into Tilescope: its session, its saved focus and its errors."""

from harness import Debugger, at, emulated
from lldb_harness import Lldb

FUNCTION = """
import tilescope
class Inner(gdb.Function):
    def invoke(self):
        return {}
result = Inner("inner") and None
"""


def test_a_nested_view_returns_to_the_thread_that_is_being_evaluated(dump):
    debugger = dump("ring_sum_divergent")
    debugger("tile focus --tile 2 --thread 9")
    debugger.python(FUNCTION.format('len(tilescope.run("watch a", tile=5, thread="7-8")["rows"])'))
    assert debugger.column("--tile 0 --thread 0-3 $inner() * 100 + t") == [200, 201, 202, 203]
    focus = debugger.json("focus")
    assert (focus["tile"][0], focus["thread"][0]) == (2, 9)
    assert debugger.python('result = gdb.parameter("may-call-functions")') is True


def test_the_debuggers_errors_have_kinds(dump):
    debugger = dump("ring_sum_divergent")
    kinds = debugger.python(
        "from tilescope.gdb.errors import classify\n"
        "result = []\n"
        "for command in ('print nothing', 'list nothing', 'list none.cu:3', 'print 1 +',\n"
        "                'print *(@shared int *)800000', 'info nothing'):\n"
        " try: gdb.execute(command)\n"
        " except gdb.error as error: result.append(classify(error).__name__)"
    )
    assert kinds == ["NotFound"] * 3 + ["error", "Unreadable", "Unsupported"]


def test_each_target_of_lldb_has_a_session():
    program = emulated("ring_sum.cu")

    def start():
        debugger.break_at(at("ring_sum.cu", "LOOP"))
        debugger("run 2 32")

    def frozen():
        return "frozen" in debugger("tile list")

    with Lldb(program) as debugger:
        start()
        debugger("tile freeze 0")
        debugger(f"target create {program}")
        start()
        assert not frozen()
        debugger("process kill")
        debugger("target delete 1")
        debugger("target select 0")
        assert frozen()


def log_of(debugger, command):
    lines = debugger(command).splitlines()
    return [each.split("] ", 1)[1] for each in lines if each.startswith("[tilescope ")]


def test_the_log_has_each_question_and_then_its_answer(dump):
    debugger = dump("ring_sum_divergent")
    quiet = debugger("tile watch --thread 1 t")
    assert "[tilescope" not in quiet
    debugger("tile set debug on")
    log = log_of(debugger, "tile watch --thread 1 t")
    assert log[log.index("host state()") + 1].startswith("host state -> (True, True, ")
    assert "target open(cuda)" in log and "target read_variable -> done" in log
    assert any(each.startswith("host variable(") and "'t'" in each for each in log)
    assert quiet in debugger("tile watch --thread 1 t")
    assert any("failed: No symbol" in each for each in log_of(debugger, "tile watch nothing()"))
    debugger("tile set debug off")
    assert debugger("tile watch --thread 1 t") == quiet


def test_a_tile_runs_while_the_log_is_on():
    with Debugger(emulated("ring_sum.cu"), executable="gdb") as debugger:
        debugger(f"tbreak {at('ring_sum.cu', 'START')}")
        debugger("run 1 4")
        debugger("tile set debug on")
        log = log_of(debugger, f"tile run-to {at('ring_sum.cu', 'LOOP')}")
        started = next(n for n, each in enumerate(log) if each.startswith("target run_tile(tile 0"))
        assert started < log.index("host resume()") < log.index("target run_tile -> outcome 0")
        assert debugger.value("$tile_arrived") == "4"
