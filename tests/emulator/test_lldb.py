"""What LLDB must do as GDB does, beyond the conformance suite, and what is its own."""

import re
import subprocess
import time

import pytest

from conformance.hosts import Gdb
from harness import at, emulated, line_of, other_debugger
from lldb_harness import LLDB, Lldb, LldbTerminal, batch, init_line

SOURCE = "hosts.cu"
VALUES = (
    "same, word, colour, side, packed.low, packed.high, packed.first, packed.whole, pair, quad, "
    "narrow, halves, brain, complex, error, grid[t / 4][t % 4], deep::counter, sizeof(packed)"
)
VIEWS = [
    f"watch {VALUES}",
    "watch --where colour==GREEN --sort word --reverse t, word * 0.5",
    "watch --summary quad.y",
    "autos",
    "threads",
    "list",
    "flag --thread 4-7",
    "assert t < 32",
    f"run-to {at(SOURCE, 'INSIDE')}",
    "watch result, content, t",
    "stacks",
    "source",
    "next",
    "triage",
]


def stopped(kind, **options):
    debugger = kind(emulated(SOURCE, "-ccbin", "clang++"), **options)
    debugger(f"tile break {at(SOURCE, 'READY')} --tile 1 --thread 3")
    debugger.run()
    return debugger


def test_the_json_equals_gdbs():
    with stopped(Lldb) as lldb, stopped(Gdb, executable="gdb") as gdb:
        for view in VIEWS:
            ours, theirs = lldb.json(view), gdb.json(view)
            # It counts the cells that were slow, and not what they hold.
            ours.pop("by_debugger", None), theirs.pop("by_debugger", None)
            assert ours == theirs, view


def test_summaries_of_cudas_types():
    with stopped(Lldb) as lldb:
        expected = {
            "pair": "{3, 200}",
            "quad": "{1.5, 3, -3, 4}",
            "narrow": "0.75",
            "halves": "{1.5, 3}",
            "brain": "-2.5",
            "complex": "3 - 2i",
            "error": "cudaErrorIllegalAddress (700, sticky)",
        }
        for name, text in expected.items():
            assert lldb(f"frame variable {name}").strip().endswith(f"{name} = {text}")


def test_scripts(tmp_path):
    with stopped(Lldb) as lldb:
        assert "all threads of tile 1 (32): (int) 1" in lldb("tile apply p t / 32 + 1")
        assert "thread 31 of tile 1" in lldb.error("tile assert t < 31")
        row = lldb.python("import tilescope\nresult = tilescope.run('watch word', thread=5)")
        assert row["rows"][0]["values"] == [15]
        lldb("tile display word")
        lldb(f"tile save {tmp_path}/bug.tile")
    again = batch(emulated(SOURCE, "-ccbin", "clang++"), f"command source {tmp_path}/bug.tile", "r")
    assert "thread 3 of tile 1" in again.stdout and "0..93 (+3)" in again.stdout


def test_a_failed_assertion_fails_the_batch():
    program, start = emulated(SOURCE, "-ccbin", "clang++"), f"b {at(SOURCE, 'READY')}"
    assert batch(program, start, "run", "tile assert t < 32").returncode == 0
    assert batch(program, start, "run", "tile assert t < 31").returncode == 1


@pytest.mark.parametrize("version", ["oldest", "newest"])
def test_loading_after_the_target_gives_each_target_one_hook(version):
    lldb = LLDB if version == "oldest" else other_debugger("NEWEST_LLDB")
    program = emulated(SOURCE, "-ccbin", "clang++")
    hooks, create = "target stop-hook list", f'target create "{program}"'
    start = [f"tile break {at(SOURCE, 'READY')} --tile 1 --thread 3", "run", "tile focus"]
    commands = [create, init_line(), hooks, "target select 0", hooks, *start, create, *start, hooks]
    options = [word for each in commands for word in ("-o", each)]
    shown = subprocess.check_output([lldb, "-x", "-b", *options, program], text=True, timeout=60)
    assert re.findall(r"(?m)^Hook: \d+", shown) == ["Hook: 1"] * 3
    assert shown.count("tile 1, thread 3:") == 2


def test_a_german_locale_changes_no_number(tmp_path, monkeypatch):
    subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True
    )
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    with stopped(Lldb) as lldb:
        separator = "import locale\nresult = locale.localeconv()['decimal_point']"
        assert lldb.python(separator) == ","
        assert lldb.column("--thread 3 t*0.5") == [1.5]
        lldb(f"tile watch --thread 3 --csv {tmp_path}/table.csv narrow")
        assert (tmp_path / "table.csv").read_text().splitlines()[1].endswith(",0.75")
        assert lldb("frame variable brain").strip().endswith("= -2.5")
        assert lldb.python(separator) == ","


@pytest.mark.parametrize("version", ["oldest", "newest"])
def test_the_runtimes_stops(version):
    executable = LLDB if version == "oldest" else other_debugger("NEWEST_LLDB")
    with Lldb(emulated(SOURCE, "--races"), executable=executable) as lldb:
        assert "expects 64 and has 32" in lldb.run("stuck")
        assert "stop reason = deadlock" in lldb("process status")
        lldb("kill")
        shown = lldb.run("wild")
        assert "past its end" in shown and "stop reason = CUDA fault" in shown
        assert lldb.value("threadIdx.x") == "9"
        assert "cudaErrorIllegalAddress" in lldb.resume()
        lldb("tile races on")
        assert "write-after-write on cell" in lldb.run("racy")
        assert lldb.json("focus")["line"] == line_of(SOURCE, "RACE")


def test_ctrl_c_at_a_terminal_lands_in_a_cuda_thread(tmp_path):
    with LldbTerminal(tmp_path, arguments=[emulated(SOURCE, "-ccbin", "clang++")]) as terminal:
        terminal.enter(f"tbreak {at(SOURCE, 'ENDLESS')}")
        terminal.enter("run endless", "stop reason = one-shot breakpoint")
        terminal.enter("continue", "resuming")
        time.sleep(1)  # LLDB drops a Ctrl-C that comes while the runtime gets its debug state.
        terminal.keys("C-c")
        terminal.wait_for(r"(?s)`endless\(.*\(lldb\)")
        terminal.enter("tile stacks", r"\* +64 +endless")
        assert "exited with status = 9" in terminal.enter("kill", "exited")
