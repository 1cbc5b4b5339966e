import re
from pathlib import Path

import pytest

from harness import CUDA_GDB, Debugger, Terminal, emulated, unpacked

VIEWS = ["watch --tile all threadIdx.x", "stacks", "threads", "list", "source", "triage", "autos"]


class FrontEnd(Debugger):
    """Speaks GDB/MI, and keeps what an editor would believe."""

    def __init__(self, executable):
        self.line, self.is_running = None, False
        super().__init__("-i=mi", executable=executable)

    def send(self, command):
        quoted = command.replace("\\", "\\\\").replace('"', '\\"')
        command = command if command.startswith("-") else f'-interpreter-exec console "{quoted}"'
        self.process.stdin.write(f"1{command}\n2-gdb-set $end = 1\n".encode())
        self.process.stdin.flush()

    def read(self):
        output = super().read("2^done\n")
        assert len(re.findall(r"(?m)^1\^", output)) == 1, output
        for record in re.findall(r"(?m)^(?:\*|=thread-selected).*", output):
            self.is_running = record.startswith("*running") or record[0] == "=" and self.is_running
            line = re.search(r'frame=.*?,line="(\d+)"', record)
            self.line = int(line[1]) if line and not self.is_running else None
        return output

    def true_line(self):
        return int(re.search(r'line="(\d+)"', self("-stack-info-frame"))[1])


def dump_commands():
    return [f"target cudacore {unpacked('ring_sum_divergent')}"]


def emulator_commands(line=5):
    return [f"file {emulated('ring_sum.cu')}", f"tbreak ring_sum.cu:{line}", "run 8 128"]


each_target = pytest.mark.parametrize(
    "executable, commands",
    [(CUDA_GDB, dump_commands), ("gdb", emulator_commands)],
    ids=["dump", "cpu"],
)


@each_target
def test_mi_hears_of_a_new_focus_and_not_of_views(executable, commands):
    with FrontEnd(executable) as editor:
        for command in commands():
            editor(command)
        lines = set()
        for move in ("0 --thread 2", "--thread 1", "--json --thread 4", "back"):
            output = editor(f"tile focus {move}")
            assert output.count("=thread-selected") == 1 and output.count('~"#0') == 1
            assert not editor.is_running and editor.line == editor.true_line()
            lines.add(editor.line)
        assert len(lines) == 2 and editor.line == 5
        editor("up")
        for view in [*VIEWS, "apply --thread 0-3 frame"]:
            output = editor(f"tile {view}")
            assert "1^done" in output and not re.search(r"(?m)^(\*|=thread-)", output)
        assert editor.line == editor.true_line() == 20
        assert '1^error,msg="' in editor("tile focus 99")
        assert '1^error,msg="' in editor("tile console")
        assert editor.line == editor.true_line() == 20


@pytest.mark.parametrize("executable", ["gdb", CUDA_GDB])
def test_mi_follows_a_tile_run(executable):
    with FrontEnd(executable) as editor:
        for command in emulator_commands(11):
            editor(command)
        assert (editor.is_running, editor.line) == (False, 11)
        for command, line in {
            "tile next": 12,
            "tile barrier": 13,
            "tile run-to --json ring_sum.cu:16": 16,
            "-exec-next": 17,
            "tile run-to ring_sum.cu:23": 23,
        }.items():
            output = editor(command)
            assert (editor.is_running, editor.line, editor.true_line()) == (False, line, line)
            assert output.count("*stopped") == 1 and "signal-received" not in output
            assert set(re.findall(r'(?m)^[*=].*frame=.*,line="(\d+)"', output)) == {str(line)}
        editor("tile freeze all")
        assert "Only frozen work" in editor("-exec-continue")
        assert (editor.is_running, editor.line) == (False, 23)
        editor("tile thaw all")
        assert 'reason="exited-normally"' in editor("-exec-continue")
        assert not editor.is_running


def tui(folder, executable, commands):
    # conda-forge's cuda-gdb crashes on entering the TUI, unless this library comes first.
    library = Path(executable).parent.parent / "lib/libtinfow.so.6"
    environment = [f"LD_PRELOAD={library}"] if library.exists() else []
    terminal = Terminal(folder, *commands, executable=executable, environment=environment)
    terminal.keys("layout src", "Enter")
    return terminal


def shows(terminal, command, line, output=""):
    terminal.keys("-l", command)
    terminal.keys("Enter")
    terminal.wait_for(rf"> +{line} (?s:.*) L{line} (?s:.*){output}(?s:.*){terminal.prompt}$")


@each_target
def test_the_tui_shows_the_focus(tmp_path, executable, commands):
    with tui(tmp_path, executable, commands()) as terminal:
        shows(terminal, "tile focus 0 --thread 2", r"2\d", "thread 2")
        shows(terminal, "tile focus --thread 1", 5, "thread 1")
        shows(terminal, "up", 20)
        shows(terminal, "tile stacks", 20, "helper")
        shows(terminal, "tile console", 20, "The TUI has the screen")


def test_the_tui_follows_a_tile_run(tmp_path):
    with tui(tmp_path, "gdb", emulator_commands(11)) as terminal:
        shows(terminal, "tile next", 12)
        shows(terminal, "tile run-to ring_sum.cu:23", 23, "reached")
