"""Lets the tests load a build that has ASan and UBSan into a debugger that has neither.

ASan's runtime must be the first library of its process. So each GDB is started through a script
that preloads the runtime, and then hides it from the programs that the debugger starts.
"""

import atexit
import contextlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

VARIABLES = ["CUDA_GDB", "CUDA_GDB_12_9", "CUDA_GDB_13_2", "NEWEST_GDB"]
WRAPPER = """#!/bin/sh
LD_PRELOAD={runtime}:$LD_PRELOAD exec {debugger} -iex 'unset environment LD_PRELOAD' \\
    -iex 'python __import__("os").environ.pop("LD_PRELOAD", None)' "$@"
"""
folder = None  # It holds the reports, if the build has sanitizers.


def runtime_of(build):
    library = build / "python/tilescope/_core.abi3.so"
    listing = subprocess.run(["ldd", library], capture_output=True, text=True).stdout
    found = re.search(r"libasan\S* => (\S+)", listing)
    return found and found[1]


def wrap(debugger, runtime, scripts):
    """The script's path. It is the same in each process, because tests are named after it."""
    if Path(debugger).is_relative_to(scripts):
        return debugger
    script = scripts / Path(debugger).absolute().relative_to("/")
    script.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):  # Tests look for its libraries beside it.
        (script.parents[1] / "lib").symlink_to(Path(debugger).absolute().parents[1] / "lib")
    draft = script.with_name(f"draft-{os.getpid()}")
    draft.write_text(WRAPPER.format(runtime=shlex.quote(runtime), debugger=shlex.quote(debugger)))
    draft.chmod(0o755)
    return str(draft.rename(script))


def wrap_debuggers(build):
    """Points PATH and VARIABLES at the scripts, if the build needs them."""
    global folder
    runtime, scripts = runtime_of(build), build / "debuggers"
    if not runtime:
        return
    # Debian's GDB deadlocks in setlocale when ASan is preloaded, so the newest stands in for it.
    found = filter(None, [os.environ.get("NEWEST_GDB"), shutil.which("cuda-gdb")])
    folders = [os.path.dirname(wrap(debugger, runtime, scripts)) for debugger in found]
    os.environ["PATH"] = ":".join([*folders, os.environ["PATH"]])
    for name in os.environ.keys() & VARIABLES:
        os.environ[name] = wrap(shutil.which(os.environ[name]), runtime, scripts)
    folder = Path(tempfile.mkdtemp(prefix="tilescope-sanitizers-"))
    atexit.register(shutil.rmtree, folder)
    # The debuggers leak. UBSan ignores log_path, so it aborts, and ASan logs that.
    common = f"log_path={folder}/report:allocator_may_return_null=1"
    os.environ["ASAN_OPTIONS"] = f"{common}:detect_leaks=0:handle_abort=2:alloc_dealloc_mismatch=0"
    os.environ["UBSAN_OPTIONS"] = f"{common}:halt_on_error=1:abort_on_error=1"


def take_reports():
    """Those since the last call that pass through Tilescope's code, and not only the debugger's."""
    reports = []
    for path in folder.glob("report.*") if folder else []:
        reports.append(path.read_text(errors="replace"))
        path.unlink()
    return [each for each in reports if re.search(r"\.\./(common|plugin|tools)/|_core\.abi3", each)]
