"""Reads the transcripts of a page of the manual, and runs them as one session.

A transcript is a ```console block. A line that begins with `$ `, `(gdb) `, `(cuda-gdb) ` or
`(lldb) ` is a command, which goes on after a line that ends in a backslash, or in a debugger's
lines that begin with `>`. The session starts in a folder that has examples/, tests/ and build/,
as a checkout does, and a copy of each file of examples/.

The lines after a command must come in its output, whole and one after the other. Lines before
and after them may be left out, and `...` stands for anything. Addresses, process ids, times and
spacing may differ. A line `^C` presses Ctrl-C. Where no output is shown, a shell's command must
succeed unless the next one shows `$?`, and a `tile` command must print nothing.

Comments on the lines before a block say more:

    <!-- needs a GPU -->
    <!-- not run: REASON -->
    <!-- first: $ cp tests/kernels/hangs.cu . -->   Runs a command that is not shown.
    <!-- file: check.gdb -->                        Saves a block of any kind as that file.
"""

import contextlib
import dataclasses
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import harness
import lldb_harness
from harness import BUILD, CACHE, CUDA_GDB, ROOT

BLOCK = re.compile(r"(?ms)^((?: *<!--[^\n]*-->\n+)*)( *)```(\w*)\n(.*?)^\2```$")
COMMAND = re.compile(r"(\$|\(gdb\)|\(cuda-gdb\)|\(lldb\)) (.*)")
DEBUGGER = re.compile(r"((?:\w+=\S* +)*)(gdb|cuda-gdb|lldb)(?:-\d+)?( .*|)", re.S)
BATCH = re.compile(r" (--?batch|-b|--version)\b")
COMPILER = re.compile(r"(nvcc|(?:build/)?tilescope cc) ([-\w=,./ ]+)")
# What a debugger says of the host's threads comes at no fixed place.
NOISE = re.compile(
    r"\[(New Thread|Thread .* exited|Switching to Thread|Detaching after).*\]|<awake.*"
)
VARYING = [
    (r"0x[0-9a-f]{6,} in ", ""),
    (r"0x[0-9a-f]{9,}", "0xADDRESS"),
    (r"\b([Pp]rocess|pid|PID|LWP)([ =])\d+", r"\1\2PID"),
    (r"\b\d+(\.\d+)? ?(us|µs|ms|s|seconds?)\b(?!\[)", "TIME"),
    (r"\b\d{4}-\d\d-\d\d[ T][\d:]+", "DATE"),
    (r"\s+", " "),
]


@dataclasses.dataclass
class Step:
    line: int
    kind: str  # A prompt, or "file", or "output" where a block begins with no command.
    text: str
    shown: list = dataclasses.field(default_factory=list)


def commands_in(lines, first):
    steps = []
    for number, line in enumerate(lines, first):
        last = steps[-1] if steps else None
        if last and last.text.endswith("\\"):
            last.text += "\n" + line
        elif command := COMMAND.fullmatch(line):
            if last and "$?" in line and not last.shown:
                last.shown.append("...")
            steps.append(Step(number, *command.groups()))
        elif not last:
            steps.append(Step(number, "output", line))
        elif last.kind != "$" and not last.shown and line.lstrip().startswith(">"):
            last.text += "\n" + line.lstrip()[1:]
        else:
            last.shown.append(line)
    return steps


def steps_of(text):
    steps = []
    for block in BLOCK.finditer(text):
        comments, indent, language, body = block.groups()
        if re.search(r"<!-- (needs a GPU|not run: .+) -->", comments):
            continue
        first = text.count("\n", 0, block.start(4)) + 1
        lines = [line[len(indent) :] for line in body.splitlines()]
        for kind, words in re.findall(r"<!-- (first|file): (.+) -->", comments):
            if kind == "first":
                steps += commands_in([words, "..."], first)
            else:
                steps.append(Step(first, kind, words, lines))
        if language == "console":
            steps += commands_in(lines, first)
    return steps


def comparable(lines):
    kept = []
    for line in lines:
        line = line.removeprefix("^C")
        for pattern, constant in VARYING:
            line = re.sub(pattern, constant, line)
        if line.strip() and not NOISE.fullmatch(line.strip()):
            kept.append(line.strip())
    return kept


def first_missing(shown, output):
    """The first line that is shown and did not come where it should, or None."""
    came = comparable(output.splitlines())
    places = range(len(came) + 1)  # Where the next line may be.
    for line in comparable(shown):
        if line == "...":
            places = range(min(places), len(came) + 1)
            continue
        pattern = re.compile(".*".join(re.escape(part.strip()) for part in line.split("...")))
        places = [at + 1 for at in places if at < len(came) and pattern.fullmatch(came[at])]
        if not places:
            return line
    return None


class Shell(harness.Debugger):
    def __init__(self, folder, environment):
        self.timeout = 120
        self.process = subprocess.Popen(
            ["bash"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            cwd=folder,
            env=environment,
        )

    def __exit__(self, *_):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def send(self, command):
        script = f"{{ {command}\n}} </dev/null; status=$?; echo '<done>'; (exit $status)\n"
        self.process.stdin.write(script.encode())
        self.process.stdin.flush()

    def failed(self):
        return self("echo $status; (exit $status)") != "0\n"

    def folder(self):
        return Path(os.readlink(f"/proc/{self.process.pid}/cwd"))

    def expand(self, assignments, words):
        """The arguments and the environment that a program would get."""
        script = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))"
        self.send(f"{assignments} {sys.executable} -c '{script}' {words}")
        return json.loads(self.read())


class KeepsGreeting:
    """What a debugger prints as it starts is read with the answer to the first command."""

    greeting = None

    def read(self, *until):
        text = super().read(*until)
        self.greeting = text if self.greeting is None else self.greeting
        return text


class Gdb(KeepsGreeting, harness.Debugger):
    pass


class Lldb(KeepsGreeting, lldb_harness.Lldb):
    pass


def build_once(command, folder):
    """Does what a command that compiles an unchanged example would, or returns None."""
    compiler = COMPILER.fullmatch(command)
    words = compiler[2].split() if compiler else []
    sources = [word for word in words if word.endswith(".cu")]
    if len(sources) != 1 or "-o" not in words[:-1] or not (folder / sources[0]).exists():
        return None
    home = ROOT if "/" in sources[0] else ROOT / "examples"
    text = (folder / sources[0]).read_bytes()
    if not (home / sources[0]).exists() or (home / sources[0]).read_bytes() != text:
        return None
    at = words.index("-o")
    target, arguments = words[at + 1], words[:at] + words[at + 2 :]
    tool, inputs = ["nvcc"], []
    if compiler[1] != "nvcc":
        tool, inputs = (
            [BUILD / "tilescope", "cc"],
            [BUILD / "tilescope", *BUILD.glob("emulator/*.a")],
        )
    digest = hashlib.sha256(text + repr((tool, arguments)).encode()).hexdigest()[:8]
    program = CACHE / "emulated" / f"{Path(sources[0]).stem}-manual-{digest}"
    with harness.turn_at(program):
        changed = max((each.stat().st_mtime for each in inputs), default=0)
        if not program.exists() or program.stat().st_mtime < changed:
            subprocess.run([*tool, *arguments, "-o", program], cwd=home, check=True)
    return shutil.copy(program, folder / target)


class Session(contextlib.ExitStack):
    def __init__(self, home):
        super().__init__()
        self.folder = home / "work"
        shutil.copytree(ROOT / "examples", self.folder)
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        (self.folder / "build").symlink_to(BUILD)
        (self.folder / "tests").symlink_to(ROOT / "tests")
        for name in (".gdbinit", ".cuda-gdbinit"):
            (home / name).write_text(f"{harness.GDB_WITHOUT_GLIBC[1]}\n{harness.init_line()}\n")
        (home / ".lldbinit").write_text(lldb_harness.init_line() + "\n")
        path = f"{BUILD}:{Path(CUDA_GDB).parent}:{os.environ['PATH']}"
        own = {"HOME": str(home), "PATH": path, "XDG_CACHE_HOME": harness.GATE_CACHE.name}
        self.shell = self.enter_context(Shell(self.folder, {**os.environ, **own}))
        self.debugging = self.enter_context(contextlib.ExitStack())
        self.prompt = self.debugger = None

    def start_debugger(self, assignments, name, words):
        self.debugging.close()
        arguments, environment = self.shell.expand(assignments, words)
        with contextlib.ExitStack() as undo:
            undo.callback(os.chdir, os.getcwd())
            os.chdir(self.shell.folder())
            if name == "lldb":
                first = lldb_harness.LLDB_WITHOUT_GLIBC
                debugger = Lldb(*first, *arguments, timeout=60, environment=environment)
            else:
                first = [*harness.GDB_WITHOUT_GLIBC, "-iex", harness.init_line()]
                debugger = Gdb(
                    *first,
                    *("-iex", "set width unlimited", *arguments),
                    executable=CUDA_GDB if name == "cuda-gdb" else name,
                    timeout=60,
                    load=False,
                    environment=environment,
                )
        self.prompt, self.debugger = f"({name})", self.debugging.enter_context(debugger)
        return debugger.greeting

    def in_shell(self, step):
        parts = re.sub(r"  +# .*", "", step.text).split(" && ")
        while parts and build_once(parts[0], self.shell.folder()):
            del parts[0]
        debugger = parts and not BATCH.search(parts[-1]) and DEBUGGER.fullmatch(parts[-1])
        output = self.shell(" && ".join(parts[:-1] if debugger else parts) or "true")
        assert step.shown or not self.shell.failed(), f"It failed, with:\n{output}"
        return output + (self.start_debugger(*debugger.groups()) if debugger else "")

    def in_debugger(self, step):
        if step.kind != self.prompt:
            self.start_debugger("", step.kind.strip("()"), "")
        if step.text in ("quit", "q"):
            self.debugging.close()
            self.prompt = None
            return ""
        if any(line.startswith("^C") for line in step.shown):
            return self.debugger.interrupted(step.text, 3)
        output = self.debugger(step.text)
        silent = step.text.startswith("tile ") and not step.shown
        assert not (silent and output.strip()), f"No output is shown, but this came:\n{output}"
        return output

    def fault_of(self, step):
        """Runs a step. Returns how it differs from the page, or None."""
        if step.kind == "output":
            return "The block begins with no command. Mark it as not run, or make it a text block."
        if step.kind == "file":
            (self.shell.folder() / step.text).write_text("\n".join(step.shown) + "\n")
            return None
        try:
            output = self.in_shell(step) if step.kind == "$" else self.in_debugger(step)
        except (AssertionError, subprocess.CalledProcessError) as error:
            return str(error)
        missing = first_missing(step.shown, output)
        return missing and f"This line did not come there:\n{missing}\nThis came:\n{output}"


def faults_of(page, home):
    """Runs a page's transcripts. Returns a message for each command that differs."""
    with Session(home) as session:
        found = [(step, session.fault_of(step)) for step in steps_of(page.read_text())]
    name = os.path.relpath(page, ROOT)
    return [
        f"{name}:{step.line}: {step.kind} {step.text}\n{fault}" for step, fault in found if fault
    ]
