import contextlib
import re
import subprocess
from pathlib import Path

import pytest

from harness import CUDA_GDB, Terminal, emulated, init_line, other_debugger, unpacked
from lldb_harness import LldbTerminal

PROMPT = r"(?m)^work (tile \S+ thread \S+ line |\S+/\S+:)\d+>"


def printed(number):
    return rf"(=|\(int\)) {number}"


def on_dump(folder, *commands, **options):
    return Terminal(
        folder, f"target cudacore {unpacked('ring_sum_divergent')}", *commands, **options
    )


def on_emulator(executable):
    def start(folder, *commands, line=5, shape="8 128", **options):
        setup = [f"file {emulated('ring_sum.cu')}", f"tbreak ring_sum.cu:{line}", f"run {shape}"]
        return Terminal(folder, *setup, *commands, executable=executable, **options)

    return start


def under_lldb(folder, *commands, line=5, shape="8 128", **options):
    setup = [f"file {emulated('ring_sum.cu')}", f"b ring_sum.cu:{line}", f"run {shape}", "br del 1"]
    return LldbTerminal(folder, *setup, *commands, **options)


# Each stops ring_sum with 8 tiles of 128 threads, of which tile 0's odd ones stand on line 5.
STARTS = {
    "cuda-gdb": on_dump,
    "gdb": on_emulator("gdb"),
    "cuda-gdb-cpu": on_emulator(CUDA_GDB),
    "lldb": under_lldb,
}
each_debugger = pytest.mark.parametrize("debugger", ["cuda-gdb", "gdb", "lldb"])
each_gdb = pytest.mark.parametrize("debugger", ["cuda-gdb", "gdb"])
each_that_runs = pytest.mark.parametrize("debugger", ["gdb", "cuda-gdb-cpu", "lldb"])


class Console:
    def __init__(self, terminal):
        self.terminal = terminal
        self.keys, self.wait_for, self.screen = terminal.keys, terminal.wait_for, terminal.screen

    def open(self, until=PROMPT):
        self.terminal.enter("tile console", until)

    def type(self, line, until=None):
        self.keys("-l", "--", line)
        self.keys("Enter")
        return self.wait_for(until) if until else None

    def press(self, key, until):
        self.keys(key)
        return self.wait_for(until)

    def leave(self, key="C-d"):
        self.terminal.wait_for_editor()
        return self.press(key, rf"{self.terminal.prompt}$")

    def check_debuggers_editing(self):
        """Moving, deleting and history work at the debugger's prompt, and all of it scrolls."""
        self.keys("-l", "p 40 + 9")
        self.keys("BSpace", "2", "C-a", "Right", "Right", "1", "Enter")
        self.wait_for(rf"{printed(142)}\n{self.terminal.prompt}$")
        self.press("Up", rf"{self.terminal.prompt} p 140 \+ 2$")
        self.keys("C-u")
        screen = self.terminal.enter(
            self.terminal.shell("seq 100; stty -a | grep -o -- '-*icanon'")
        )
        assert len(screen.splitlines()) == 30 and "\nicanon\n" in screen


@pytest.fixture
def start(tmp_path):
    with contextlib.ExitStack() as stack:

        def start(debugger="cuda-gdb", *, editrc=None, environment=(), opens=True, **options):
            if editrc:
                (tmp_path / ".editrc").write_text(editrc)
            environment = ["TERM=screen", f"HOME={tmp_path}", *environment]
            terminal = STARTS[debugger](
                tmp_path, "tile focus 0 --thread 1", environment=environment, **options
            )
            console = Console(stack.enter_context(terminal))
            if opens:
                console.open()
            return console

        yield start


@each_debugger
def test_keys_move_while_source_and_tables_stay(start, debugger):
    console = start(debugger)
    screen = console.wait_for("F1 help")
    assert "work tile 0 thread 1 line 5>" in screen
    assert re.search(r"→ +\d+ +5 +return w \+ 1", screen)
    console.type("display threadIdx.x * threadIdx.x", r"→ 1 +1\n")
    console.keys("-l", "half typed")
    console.press("S-Down", r"thread 2 line 2\d> half typed\n(?s:.*)→ +\d+ +2\d (?s:.*)→ 2 +4\n")
    console.press("S-Right", r"work tile 1 thread 2 (?s:.*)128 threads in tile 1")
    console.press("S-Left", "work tile 0 thread 2 ")
    console.press("S-Left", "no resident thread to go to before")
    screen = console.press("S-Up", r"thread 1 line 5> half typed\n(?s:.*)→ 1 +1\n")
    last = int(re.search(r"\[1-(\d+) of 128\]", screen)[1])
    screen = console.press("NPage", rf"\[{last + 1}-{2 * last} of 128\]")
    assert re.search(rf"thread +threadIdx.*\n +{last} +{last * last}\n", screen)
    assert "return w + 1.0f" in screen
    console.keys(*["NPage"] * 25)
    console.wait_for(r"127 +16129\n")
    console.keys("F3")
    console.press("NPage", r"ring_sum.cu:5.*\[\d\d?-\d\d of 44\]")
    assert "─" not in console.press("F2", r"half typed$")


@each_debugger
def test_a_long_table_is_paged_and_json_is_not(start, debugger):
    console = start(debugger)
    screen = console.type("watch threadIdx.x * threadIdx.x", r"─ watch threadIdx.*of 128\]")
    assert "return w + 1.0f" in screen
    console.press("NPage", r"\n +20 +400\n")
    console.type("focus --json", r'"command": "focus"')
    console.wait_for(r"\A(?!(?s:.*)─ watch)")


@each_gdb
def test_whose_command_it_is(start, debugger, tmp_path):
    console = start(debugger, rows=60)
    (tmp_path / "my script").write_text("echo from a script\\n\n")
    for line, output in {
        "list": "8 tiles of 128 threads",
        "list 20,20": r"\n20\s+sum = helper",
        f"source {tmp_path}/my script": "\nfrom a script",
        "set var $x = 6": None,
        "print $x * 7": "= 42",
        "set timeout 7": None,
        "show tile timeout": "setting is 7",
        "\\display 40 + 3": "40 \\+ 3 = 43",
        "tile watch --thread 3 threadIdx.x + 70": r"\n3 +73",
        "break ring_sum.cu:23 if 1": r"Breakpoint \d+ at(?s:.*)● .*23 +out\[gid\]",
        "up": r"line 20>(?s:.*)→ .*in call +20 ",
        "wtch": 'Undefined command: "wtch"',
        "watch --srt t": "has no option --srt",
        "console": "open already",
        "continue &": "Leave out the &",
        "help run-to": "Usage: tile run-to",
    }.items():
        console.type(line, output)
    console.type("define twice", "End with a line")
    console.type("echo once\\nagain\\n")
    console.type("end", rf"end\n{PROMPT[5:]}")
    console.type("twice", "\nonce\nagain\n")
    console.type("focus --thread next", "thread 2 line")
    console.press("Enter", "thread 3 line")
    console.type("quit", rf"{console.terminal.prompt}$")


def test_lldbs_own_commands_and_completion(start):
    console = start("lldb", rows=60)
    console.type("frame variable v", r"\(float\) v = ")
    console.type("break ring_sum.cu:23", r"Breakpoint \d+(?s:.*)● .*23 +out\[gid\]")
    console.type("up", "line 20>")
    console.type("wtch", "not a valid command")
    for typed, completed in {
        "run-": "run-to ",
        "watch t+gi": "watch t+gid",
        "frame var": "frame variable",
    }.items():
        console.keys("-l", typed)
        console.press("Tab", re.escape(f"> {completed}".rstrip()))
        console.keys("C-u")


@each_gdb
def test_completion(start, debugger, tmp_path):
    console = start(debugger)
    (tmp_path / "résumé.csv").touch()
    console.type("up", "line 20>")
    for typed, completed in {
        "run-": "run-to X",
        "tile stac": "tile stacks X",
        "watch --sum": "watch --summary X",
        "watch t+gi": "watch t+gidX",
        "watch --where it": "watch --where itersX",
        "print 2*su": "print 2*sumX",
        "watch blockI": "watch blockIdxX",
        "list --tile fro": "list --tile frozen X",
        "list --tile 7": "list --tile 7 X",
        "freeze (6": "freeze (6,0,0) X",
        "watch --thread 3": "watch --thread 32-63 X",
        "run-to helpe": "run-to helper",
        "break 16 --thr": "break 16 --thread X",
        "watch --csv ~/r": "watch --csv ~/résumé.csvX",
        "backtr": "backtrace X",
        "\\backtr": "\\backtrace X",
        "info breakp": "info breakpoints X",
        "set colo": "set colour X",
    }.items():
        console.keys("-l", typed)
        console.keys("Tab", "X")
        console.wait_for(re.escape(f"> {completed}"), 10)
        console.keys("C-u")
    console.keys("-l", "focus ")
    console.press("Tab", r"0 +1 +2 +3 +4 +5 +6 +7 +back +host +next +prev\n.*> focus\n")


@each_debugger
def test_history_is_saved(start, debugger, tmp_path):
    console = start(debugger)
    console.type("shell echo café au lait", "\ncafé au lait\n")
    console.type("print 5", printed(5))
    console.leave()
    assert (tmp_path / ".tilescope_history").stat().st_mode & 0o077 == 0
    console.open()
    console.press("Up", "> print 5")
    console.keys("C-u", "C-r", "c", "a", "f")
    console.wait_for("> shell echo café au lait")


def test_another_file_is_not_overwritten_with_history(start, tmp_path):
    notes = tmp_path / "notes"
    notes.write_text("These are somebody's notes.\n")
    console = start(environment=[f"TILESCOPE_HISTORY={notes}"])
    console.type("print 5", r"history is not saved(?s:.*)= 5")
    assert notes.read_text() == "These are somebody's notes.\n"


@each_debugger
def test_editrc(start, debugger):
    lines = ["bind -v", "tilescope:bind ^T tile-next-tile", 'bind "\\e[1;2B" tile-prev-thread']
    lines.append('tilescope:bind -s ^G "stacks\\n"')
    console = start(debugger, editrc="\ufeff" + "\r\n".join([*lines, "nonsense"]))
    assert "libedit stopped reading" in console.screen()
    console.press("C-t", "tile 1 thread 1 ")
    console.press("S-Down", "tile 1 thread 0 ")
    console.press("S-Right", "tile 2 thread 0 ")
    console.press("C-g", "threads +function")
    console.keys("-l", "xprint 77")
    console.keys("Escape", "0", "x")
    console.press("Enter", printed(77))


@each_debugger
def test_it_follows_a_resize(start, debugger):
    console = start(debugger)
    console.type("display threadIdx.x * threadIdx.x", "of 128")
    console.keys("-l", "print 1")
    for columns, rows in ((150, 40), (50, 16), (80, 24)):
        console.terminal.resize(columns, rows)
        screen = console.wait_for(rf"\A(.*\n){{{rows - 1}}} F1 help.*\Z")
        screen = console.wait_for(rf"(?m)^─ helper.{{{columns - 9}}}─$")
        assert ("┬" in screen) == (columns == 150)
        assert screen.count("F1 help") == screen.count("> print 1") == 1
        assert "return w + 1" in screen and re.search(r"→ 1 +1\n", screen)
    console.terminal.resize(30, 8)
    assert "─" not in console.wait_for(r"print 1\Z")
    console.terminal.resize(100, 30)
    console.wait_for("F1 help")
    console.type("2", printed(12))


@each_debugger
def test_the_debuggers_editing_survives(start, debugger):
    console = start(debugger)
    console.keys("-l", "never run")
    console.wait_for("never run")
    console.press("C-c", rf"never run\^C\n{PROMPT[5:]}")
    console.type("print nonesuch", "No symbol|undeclared")
    # One program prints and waits, because a shell can lose a Ctrl-C as it starts the next.
    console.type(console.terminal.shell("echo asleep | cat - /dev/tty"), "\nasleep")
    console.press("C-c", "F1 help")
    assert "F1 help" not in console.leave()
    prompt = console.terminal.prompt
    console.press("Enter", rf"{prompt}\n(.*No auto repeat.\n)?{prompt}$")
    console.check_debuggers_editing()


def test_it_lets_gdb_be_terminated(start):
    assert "F1 help" not in start("gdb").terminal.terminate()


def test_memory_stays_flat(start):
    console = start()
    console.type("display threadIdx.x * threadIdx.x", "of 128")

    def kilobytes_after(rounds):
        console.keys(*["S-Right", "S-Left"] * rounds)
        console.type(f"print {rounds}", rf"= {rounds}\n(?s:.*)F1 help")
        status = Path(f"/proc/{console.terminal.pid()}/status").read_text()
        return int(re.search(r"RssAnon:\s+(\d+)", status)[1])

    before = kilobytes_after(10)
    assert kilobytes_after(100) - before < 2000


def test_a_dumb_terminal_gets_only_the_prompt(start):
    console = start(environment=["TERM=dumb"])
    console.type("focus 3", "work tile 3 thread 1 line 5>$")
    assert "─" not in console.screen() and "\033" not in console.screen(colour=True)


def test_without_libedit_only_the_console_is_lost(start, tmp_path):
    (tmp_path / "libedit.so.2").touch()
    console = start(environment=[f"LD_LIBRARY_PATH={tmp_path}"], opens=False)
    assert "Install libedit2" in console.terminal.enter("tile console")
    assert "8 tiles of 128 threads" in console.terminal.enter("tile list")


@pytest.mark.parametrize("executable", [CUDA_GDB, "gdb"])
def test_without_a_terminal_it_says_so(executable):
    command = [executable, "-nx", "-batch", "-ex", init_line(), "-ex", "tile console"]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode and "The console needs a terminal" in result.stderr


@each_that_runs
def test_keys_step_the_tile(start, debugger):
    console = start(debugger, line=11, shape="4 64")
    console.type("display s[t]", "64 threads in tile 0")
    console.press("F8", r"line 12>\n(?s:.*)→ +64 +12 ")
    screen = console.press("F7", r"line 13>\n(?s:.*)\*0\.5\.\.31\.5 \(\+0\.5\)")
    assert screen.count("(+0.5)") == 1
    console.keys(*["C-Down"] * 3)
    console.press("F4", r"Tile 0 reached(?s:.*)line 16>\n")
    console.press("F6", r"line 17>\n")
    console.type("next", r"line 15>\n")
    console.press("Enter", r"line 16>\n")
    console.press("F5", r"RESULT no error bad=0\n(?s:.*)no program>")
    assert "─" not in console.screen()
    console.type("break ring_sum.cu:23 --tile 2 --thread 5", "reakpoint")
    console.type("run", r"work tile 2 thread 5 line 23>\n(?s:.*)threads in tile 2")
    console.leave()
    console.check_debuggers_editing()


@each_that_runs
def test_ctrl_c_stops_a_running_program(start, debugger):
    console = start(debugger, line=11, shape="20000 1024")
    console.press("F5", "> continue\n")
    console.press("C-c", r"\n\S.* line \d+>\n(?s:.*)F1 help")
    console.type("print 6 * 7", printed(42))
    console.leave()
    console.check_debuggers_editing()


def test_lldbs_status_line_gives_way_and_comes_back(start):
    console = start("lldb", executable=other_debugger("NEWEST_LLDB"), opens=False)
    status_line = r"│ ring_sum.cu:\d+"
    console.type("settings set show-statusline true", status_line)
    console.type("tile console", "F1 help")
    screen = console.type("next", r"line (?!5>)\d+>(?s:.*)F1 help")
    assert "F1 help" in screen.splitlines()[-1] and not re.search(status_line, screen)
    console.terminal.wait_for_editor()
    console.press("C-d", status_line)
