"""Drives a real cuda-gdb with Tilescope loaded, for the tests and the benchmarks."""

import contextlib
import fcntl
import functools
import hashlib
import json
import lzma
import os
import re
import select
import shutil
import signal
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path

import sanitizers

ROOT = Path(__file__).resolve().parent.parent
# Dumps and kernels are kept here, whichever build is under test.
CACHE = ROOT / "build"
BUILD = Path(os.environ.get("TILESCOPE_BUILD", CACHE)).resolve()
SOURCES = [ROOT / "tests/kernels", ROOT / "examples"]
sanitizers.wrap_debuggers(BUILD)
CUDA_GDB = os.environ.get("CUDA_GDB") or shutil.which("cuda-gdb")
BUILDS = {
    "debug": ["-g", "-G"],
    "lineinfo": ["-O3", "-lineinfo"],
    # These have optimised kernels, and a host whose variables can be read.
    "optimised": ["-g", "-lineinfo"],
    "bare": ["-g"],
    "no_ptx": ["-g"],
    "debug_no_ptx": ["-g", "-G"],
}
SHARED_RUNTIME = ("-cudart", "shared")
# Where glibc's debug information is installed, reading it takes half a second at each `run`.
GDB_WITHOUT_GLIBC = ("-iex", "set debug-file-directory")
# The debuggers of one run share their gated code here, and leave the user's own cache alone.
GATE_CACHE = tempfile.TemporaryDirectory(prefix="tilescope-cache-")


def init_line(debugger="gdb"):
    return subprocess.check_output([BUILD / "tilescope", "init", debugger], text=True).strip()


def other_debugger(variable):
    """One of the versions that scripts/test installs."""
    if variable not in os.environ:
        raise unittest.SkipTest(f"{variable} does not name that debugger")
    return os.environ[variable]


def source_path(name):
    return next(folder / name for folder in SOURCES if (folder / name).exists())


def line_of(name, mark):
    """The number of the line that a `// MARK` comment names."""
    lines = source_path(name).read_text().splitlines()
    return next(n for n, text in enumerate(lines, 1) if re.search(rf"// {mark}$", text))


def at(name, mark):
    return f"{name}:{line_of(name, mark)}"


@contextlib.contextmanager
def turn_at(path):
    """Tests run side by side, and only one at a time may look for a file and make it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def report_in(page):
    data = re.search(r'type="application/json">(.*?)</script>', page.read_text(), re.S)
    return json.loads(data[1])["report"]


def unpacked(name):
    packed = name if isinstance(name, Path) else ROOT / f"tests/cores/{name}.core.xz"
    core = CACHE / "cores" / packed.stem
    with turn_at(core):
        if not core.exists() or core.stat().st_mtime < packed.stat().st_mtime:
            draft = core.with_suffix(".draft")
            with lzma.open(packed) as source, draft.open("wb") as target:
                shutil.copyfileobj(source, target)
            draft.rename(core)
    return core


@functools.lru_cache(maxsize=None)
def architecture():
    """By its number, because -arch=native leaves the PTX out."""
    if "TILESCOPE_ARCH" in os.environ:
        return os.environ["TILESCOPE_ARCH"]
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    return "sm_" + subprocess.check_output(query, text=True).split()[0].replace(".", "")


def nvcc_options(build, flags):
    arch = architecture()
    code = [f"-arch={arch}"]
    if build.endswith("no_ptx"):
        code = [f"-arch={arch.replace('sm_', 'compute_')}", f"-code={arch}"]
    if SHARED_RUNTIME[0] in flags:
        code += ["-Xlinker", f"-rpath={Path(shutil.which('nvcc')).parent.parent}/lib64"]
    return [*code, *BUILDS[build], *flags]


def compiled(name, build="debug", flags=()):
    """Builds a kernel once for each version of its source, for TILESCOPE_ARCH or this GPU."""
    source = source_path(name)
    headers = sorted({*SOURCES[0].glob("*.h"), *source.parent.glob("*.h")})
    text = b"".join(each.read_bytes() for each in [source, *headers])
    digest = hashlib.sha256(text + repr(flags).encode()).hexdigest()[:8]
    program = CACHE / "programs" / f"{source.stem}-{build}-{digest}"
    with turn_at(program):
        if not program.exists():
            command = ["nvcc", *nvcc_options(build, flags), source.name, "-o", program]
            subprocess.run(command, cwd=source.parent, check=True)
    return program


def built_by_nvcc(name, *flags):
    """For `tilescope emulate`, which needs no GPU."""
    source, flags = source_path(name), flags or ("-g", "-G")
    digest = hashlib.sha256(source.read_bytes() + repr((str(source), flags)).encode()).hexdigest()
    program = CACHE / "emulated" / f"{source.stem}-nvcc-{digest[:8]}"
    with turn_at(program):
        if not program.exists():
            command = ["nvcc", "-arch=compute_90", *flags, source.name, "-o", program]
            subprocess.run(command, cwd=source.parent, check=True)
    return program


def toolkit_of(nvcc):
    """The folder that holds its `include` and `lib`. The command may be only a wrapper."""
    plan = subprocess.run([nvcc, "--dryrun", "-c", "a.cu"], capture_output=True, text=True).stderr
    return Path(re.search(r'INCLUDES="-I(.*?)"', plan)[1]).resolve().parent


def emulated(name, *flags):
    """Builds a program for the emulator, once for each version of it and of Tilescope."""
    source = name if isinstance(name, Path) else source_path(name)
    recipe = repr((str(BUILD), str(source), flags))
    digest = hashlib.sha256(source.read_bytes() + recipe.encode()).hexdigest()
    program = CACHE / "emulated" / f"{source.stem}-{digest[:8]}"
    inputs = [BUILD / "tilescope", *BUILD.glob("emulator/*.a")]
    inputs += source.parent.glob("*.h")
    changed = max(each.stat().st_mtime for each in inputs)
    with turn_at(program):
        if not program.exists() or program.stat().st_mtime < changed:
            command = [BUILD / "tilescope", "cc", *flags, source.name, "-o", program]
            subprocess.run(command, cwd=source.parent, check=True)
    return program


def start_commands():
    folders = " ".join(f'"{folder}"' for folder in SOURCES)
    return ["set confirm off", "set breakpoint pending on", f"directory {folders}", init_line()]


class Debugger:
    """One cuda-gdb process, given commands as a user would type them."""

    def __init__(self, *arguments, executable=CUDA_GDB, timeout=25, load=True, environment=()):
        self.timeout = timeout * (4 if sanitizers.folder else 1)
        self.process = subprocess.Popen(
            [executable, "-nx", "-q", "-iex", "set prompt", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            env={**os.environ, "XDG_CACHE_HOME": GATE_CACHE.name, **dict(environment)},
        )
        for command in start_commands()[: None if load else -1]:
            self(command)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(b"quit\n", timeout=10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def send(self, command):
        self.process.stdin.write(f"{command}\necho <done>\\n\n".encode())
        self.process.stdin.flush()

    def read(self, until="<done>\n"):
        output, deadline = b"", time.monotonic() + self.timeout
        while until.encode() not in output[-65536:]:
            ready = select.select(
                [self.process.stdout], [], [], max(deadline - time.monotonic(), 0)
            )
            chunk = os.read(self.process.stdout.fileno(), 65000) if ready[0] else b""
            assert chunk, f"the debugger hung or died after:\n{output[-3000:].decode('latin-1')}"
            output += chunk
        text = output.decode().replace("<done>\n", "")
        assert "internal-error" not in text and "Python Exception" not in text, text
        return text

    def __call__(self, command):
        self.send(command)
        output = self.read()
        print(f"> {command[:200]}\n{output[:1500]}")  # pytest shows this when a test fails.
        return output

    def interrupted(self, command, seconds):
        """Runs a command, and presses Ctrl-C after a while, which may be too late."""
        self.process.stdin.write(f"{command}\n".encode())
        self.process.stdin.flush()
        time.sleep(seconds)
        self.process.send_signal(signal.SIGINT)
        # Ctrl-C can swallow the next line too, so this asks until it gets an answer.
        output = b""
        for attempt in range(10 * self.timeout):
            self.process.stdin.write(f"echo <awake {attempt}>\\n\n".encode())
            self.process.stdin.flush()
            while select.select([self.process.stdout], [], [], 0.1)[0]:
                chunk = os.read(self.process.stdout.fileno(), 65000)
                assert chunk, f"the debugger died after:\n{output[-3000:].decode('latin-1')}"
                output += chunk
                if f"<awake {attempt}>\n".encode() in output:
                    print(f"> {command} ^C\n{output[:1500].decode('latin-1')}")
                    assert b"internal-error" not in output
                    return output.decode()
        raise AssertionError(f"the debugger hung in {command}")

    def python(self, code):
        """Runs Python in the debugger, and returns what it assigns to `result`."""
        script = f"{code}\nimport json\nprint('<result>' + json.dumps(result))"
        output = self(f"python exec({script!r})")
        assert "<result>" in output, output
        return json.loads(output.split("<result>")[1])

    def json(self, command):
        """Runs `tile COMMAND` with --json."""
        name, _, rest = command.partition(" ")
        output = self(f"tile {name} --json {rest}")
        lines = [line for line in output.splitlines() if line.startswith("{")]
        assert len(lines) == 1, output
        report = json.loads(lines[0], parse_constant=lambda word: 1 / 0)
        assert (report["schema"], report["command"]) == (1, name)
        return report

    def column(self, arguments):
        return [row["values"][0] for row in self.json(f"watch {arguments}")["rows"]]

    def error(self, command):
        """The message of a command that must fail."""
        message = self.python(
            f"result = None\ntry:\n gdb.execute({command!r}, to_string=True)\n"
            "except gdb.error as error:\n result = str(error)"
        )
        assert message, f"{command} did not fail"
        return message

    def value(self, expression):
        return self(f"output {expression}").strip()

    def borrowed_settings(self):
        names = ["suppress-cli-notifications", "may-call-functions", "language"]
        return self.python(f"result = [gdb.parameter(name) for name in {names}]")


def open_dump(name, **options):
    debugger = Debugger(**options)
    assert "Current focus" in debugger(f"target cudacore {unpacked(name)}")
    return debugger


def with_driver_version(debugger, code):
    """Runs Python in which `version` is cuda-gdb's own record of major, minor and revision."""
    process = Path(f"/proc/{debugger.process.pid}")
    unstripped = re.sub("-stripped$", "", os.readlink(process / "exe"))
    symbols = subprocess.check_output(["nm", unstripped], text=True)
    address = int(re.search(r"(\w+) B _ZN13cuda_debugapi10s_instanceE", symbols)[1], 16)
    start = int((process / "maps").read_text().split("-")[0], 16)
    address += start if address < start else 0  # It may be position-independent.
    record = f"(__import__('ctypes').c_uint32 * 3).from_address({address})"
    return debugger.python(f"version = {record}\n{code}")


def load_unrecognised(debugger):
    """Loads Tilescope into a cuda-gdb in which it cannot find the driver's calls."""
    with_driver_version(debugger, "result = version[1] = 1000")
    debugger(init_line())
    return debugger


def stripped_copy(executable, folder):
    with Debugger(executable=executable) as debugger:
        real = Path(os.readlink(f"/proc/{debugger.process.pid}/exe"))
    # It finds its libraries and its Python beside its own folder.
    for entry in real.parent.parent.iterdir():
        if entry != real.parent:
            (folder / entry.name).symlink_to(entry)
    (folder / "bin").mkdir()
    subprocess.run(["strip", real, "-o", folder / "bin/cuda-gdb"], check=True)
    return folder / "bin/cuda-gdb"


class Terminal:
    """A debugger in tmux, for what only a terminal shows: keys, colour and size."""

    def __init__(
        self,
        folder,
        *commands,
        arguments=(),
        columns=100,
        rows=30,
        environment=(),
        executable=CUDA_GDB,
    ):
        self.prompt = r"\(cuda-gdb\)" if executable == CUDA_GDB else r"\(gdb\)"
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-S", str(folder / "tmux")]
        options = [word for each in [*start_commands(), *commands] for word in ("-ex", each)]
        program = ["env", "LC_ALL=C.UTF-8", "TERM=xterm", f"XDG_CACHE_HOME={GATE_CACHE.name}"]
        program += [*environment, executable, "-nx", "-q"]
        program += ["-iex", "set pagination off", *options, "-ex", "echo <ready>\\n", *arguments]
        self._run("new-session", "-d", "-x", str(columns), "-y", str(rows), *map(str, program))
        self.wait_for(rf"<ready>\n{self.prompt}")
        self.enter("set pagination on")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._run("kill-server")

    def _run(self, *arguments):
        return subprocess.check_output([*self._tmux, *arguments], encoding="utf-8")

    def shell(self, line):
        return f"shell {line}"

    def keys(self, *keys):
        self._run("send-keys", *keys)

    def resize(self, columns, rows):
        self._run("resize-window", "-x", str(columns), "-y", str(rows))

    def terminate(self, seconds=30):
        """Returns the last screen. tmux may miss the exit status, so its banner is no sign."""
        self._run("set-option", "remain-on-exit", "on")
        os.kill(self.pid(), signal.SIGTERM)
        deadline = time.monotonic() + seconds
        while not int(self._run("display-message", "-p", "#{pane_dead}")):
            assert time.monotonic() < deadline, f"still running:\n{self.screen()}"
            time.sleep(0.05)
        return self.screen()

    def pid(self):
        return int(self._run("display-message", "-p", "#{pane_pid}"))

    def screen(self, colour=False):
        return self._run("capture-pane", "-p", *(["-e"] if colour else [])).rstrip()

    def cells(self):
        """The screen with its colours, and with the spaces at the ends of its lines."""
        return self._run("capture-pane", "-p", "-e", "-N")

    def wait_for(self, pattern, seconds=30):
        deadline = time.monotonic() + seconds
        while not re.search(pattern, screen := self.screen()):
            assert time.monotonic() < deadline, f"no {pattern} in:\n{screen}"
            time.sleep(0.05)
        return screen

    def wait_for_editor(self, seconds=30):
        """Until a line editor has the terminal, the kernel takes Ctrl-D for itself."""
        deadline = time.monotonic() + seconds
        path = self._run("display-message", "-p", "#{pane_tty}").strip()
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOCTTY)) as device:
            while termios.tcgetattr(device)[3] & termios.ICANON:
                assert time.monotonic() < deadline, f"nothing reads keys in:\n{self.screen()}"
                time.sleep(0.05)

    def enter(self, command, until=None):
        self.keys("-l", r"shell printf '\033[H\033[2J'")
        self.keys("Enter")
        self.wait_for(rf"^{self.prompt}$")
        self.keys("-l", command)
        self.keys("Enter")
        return self.wait_for(until or rf"(?s).\n{self.prompt}$")
