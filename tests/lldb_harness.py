"""Drives a real LLDB with Tilescope loaded, as harness.py drives GDB."""

import json
import os
import re
import shutil
import subprocess

import harness
from harness import Debugger, Terminal

LLDB = os.environ.get("LLDB") or shutil.which("lldb-19") or "lldb"
LLDB_WITHOUT_GLIBC = ("-O", "settings set symbols.enable-external-lookup false")


def init_line():
    return harness.init_line("lldb")


def batch(program, *commands):
    options = [word for each in commands for word in ("-o", each)]
    command = [LLDB, "--no-lldbinit", "--batch", "-O", init_line(), *options, program]
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60
    )


class Lldb(Debugger):
    """One LLDB process, in which each command returns when the program has stopped."""

    def __init__(self, *arguments, executable=LLDB, timeout=25, environment=()):
        self.timeout = timeout
        options = ["--no-lldbinit", "--no-use-colors", "-O", init_line()]
        self.process = subprocess.Popen(
            [executable, *options, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            env={**os.environ, **dict(environment)},
        )
        self("""command regex echo 's/<(.+)>.*/script print("<" "%1>")/'""")  # As GDB has it.
        self("settings set auto-confirm true")
        self("script lldb.debugger.SetAsync(False)")

    def read(self, until="<done>\n"):
        text = re.sub(r"\(lldb\) .*\n", "", super().read(until))  # It echoes each command.
        assert "Traceback" not in text and "PLEASE submit" not in text, text
        return text.replace("\r\n", "\n")

    def python(self, code):
        script = f"{code}\nimport json\nprint('<result>' + json.dumps(result))"
        output = self(f"script exec(bytes.fromhex('{script.encode().hex()}'))")
        assert "<result>" in output, output
        return json.loads(output.split("<result>")[1])

    def error(self, command):
        message = self.python(
            "answer = lldb.SBCommandReturnObject()\n"
            f"lldb.debugger.GetCommandInterpreter().HandleCommand({command!r}, answer)\n"
            "result = None if answer.Succeeded() else answer.GetError()"
        )
        assert message, f"{command} did not fail"
        return re.sub("^error: ", "", message).strip()

    def value(self, expression):
        return re.sub(r"^\(.*?\) (\$\d+ = )?", "", self(f"p {expression}").strip())

    def break_at(self, location, condition=None):
        shown = self(f"b {location}")
        return shown + (self(f"breakpoint modify --condition '{condition}'") if condition else "")

    def run(self, arguments=""):
        return self(f"process launch -- {arguments}")

    def resume(self):
        return self("continue")

    def delete_breakpoints(self):
        return self("breakpoint delete --force")

    def borrowed_settings(self):
        return self.python("result = lldb.debugger.GetAsync()")


class LldbTerminal(Terminal):
    """LLDB in tmux, where the prompt comes back while the program runs."""

    prompt = r"\(lldb\)"

    def __init__(
        self, folder, *commands, arguments=(), columns=100, rows=30, environment=(), executable=LLDB
    ):
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-S", str(folder / "tmux")]
        settings = ["auto-confirm true", "--exists show-statusline false"]
        commands = [*(f"settings set {each}" for each in settings), *commands]
        commands += ["script print('<' + 'ready>')"]
        program = ["env", "LC_ALL=C.UTF-8", "TERM=xterm", *environment, executable, "--no-lldbinit"]
        program += ["-O", init_line(), *(word for each in commands for word in ("-o", each))]
        program += ["--", *arguments] if arguments else []
        self._run("new-session", "-d", "-x", str(columns), "-y", str(rows), *map(str, program))
        self.wait_for(rf"<ready>\n{self.prompt}")

    def shell(self, line):
        """LLDB's own `shell` has no terminal."""
        return f"script _ = __import__('os').system({line!r})"

    def enter(self, command, until=None):
        self.keys("C-l")
        self.wait_for(rf"^{self.prompt}$")
        self.keys("-l", command)
        self.keys("Enter")
        return self.wait_for(until or rf"(?s).\n{self.prompt}$")
