"""What tile breakpoints ask of the debugger: how often, and what happens when it fails."""

import pytest

from harness import GDB_WITHOUT_GLIBC, Debugger, at, emulated

LOOP, START = at("ring_sum.cu", "LOOP"), at("ring_sum.cu", "START")

# Records each question to the debugger, and answers the one at index `failing` with Ctrl-C.
SPY = """
from tilescope.gdb.commands import _host
questions, failing, depth = [], None, 0
def spy(name, real):
    def method(*arguments):
        global depth
        if depth:  # One method has called another.
            return real(*arguments)
        questions.append(name)
        if len(questions) - 1 == failing:
            raise KeyboardInterrupt
        depth += 1
        try:
            return real(*arguments)
        finally:
            depth -= 1
    return method
for name in dir(_host):
    if not name.startswith("_") and callable(getattr(_host, name)):
        setattr(_host, name, spy(name, getattr(_host, name)))
result = None
"""

# The spy is armed only while a tile breakpoint decides whether to stop.
SPY_ON_HITS = """
from tilescope import _core
should_stop, wanted, asked = _core.should_stop, None, []
def deciding(number):
    global failing
    questions.clear()
    failing = wanted
    try:
        return should_stop(number)
    finally:
        failing = None
        asked.append(questions[:])
_core.should_stop = deciding
result = None
"""


@pytest.fixture
def debugger():
    with Debugger(*GDB_WITHOUT_GLIBC, emulated("ring_sum.cu"), executable="gdb") as opened:
        opened(f"break {START}")
        opened("run 2 32")
        opened("delete")
        opened.python(SPY)
        yield opened


def questions_of(debugger, command):
    return debugger.python(f"questions.clear()\ngdb.execute({command!r})\nresult = questions")


def test_the_256th_breakpoint_asks_no_more_than_the_second(debugger):
    def add(tile):
        return questions_of(debugger, f"tile break {LOOP} --tile {tile}")

    debugger.timeout = 180  # GDB takes tens of milliseconds for each.
    add(0)
    second = add(1)
    debugger.python(
        f"result = [gdb.execute(f'tile break {LOOP} --tile {{n}}') for n in range(2, 255)]"
    )
    assert add(255) == second
    assert "already 256" in debugger.error(f"tile break {LOOP}")
    assert questions_of(debugger, "tile break").count("requests") == 1


def test_ctrl_c_never_skips_a_tile_breakpoint(debugger):
    debugger.python(SPY_ON_HITS)
    debugger(f'tile break {LOOP} --tile 1 --thread 5 --where "i == 0"')
    assert "matched 1 thread" in debugger("continue")
    asked = debugger.python("result = asked[0]")
    assert len(set(asked)) > 3
    debugger("set python print-stack none")
    for index in sorted({*map(asked.index, asked), len(asked) - 1}):
        debugger(f"python wanted = {index}")
        shown = debugger("run 2 32")
        assert "RESULT" not in shown and "Breakpoint 2, " in shown, index


def test_ctrl_c_never_makes_a_report_say_that_no_gpu_is_in_use(debugger):
    count = len(questions_of(debugger, "tile report --json --thread 0 t"))
    outputs = debugger.python(
        "result = []\n"
        f"for failing in range({count}):\n"
        "    questions.clear()\n"
        "    try:\n"
        "        result.append(gdb.execute('tile report --json --thread 0 t', to_string=True))\n"
        "    except KeyboardInterrupt:\n"
        "        result.append('interrupted')\n"
        "failing = None"
    )
    assert outputs.count("interrupted") > count / 2
    assert not any("not using a GPU" in each or "No kernel is running" in each for each in outputs)


def test_ctrl_c_between_two_handlers_of_an_event_fails_neither(debugger):
    debugger(f"tile break {LOOP}")
    # No line of Python runs in this handler, so the signal is still pending when the next begins.
    debugger.python(
        "import ctypes, functools, os\n"
        "kill = ctypes.CDLL(None).kill\n"
        "kill.argtypes = [ctypes.c_int, ctypes.c_int, ctypes.py_object]\n"
        "gdb.events.breakpoint_created.connect(functools.partial(kill, os.getpid(), 2))\n"
        "from tilescope.gdb import commands\n"
        "heard = []\n"
        "commands._connect('breakpoint_created', lambda made: heard.append(made.number))\n"
        "result = 0"
    )
    shown = debugger.interrupted(f"break {START}", 0.3)
    assert "Python Exception" not in shown
    assert len(debugger.python("result = heard")) == 1
