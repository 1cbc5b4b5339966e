"""What the tests of every way to install share."""

import os
import re
import shutil
import subprocess

from harness import ROOT, at, report_in, unpacked

AWKWARD_NAME = "mes outils é"


def run(*command, **options):
    """The output of a command that must succeed."""
    result = subprocess.run(
        [*map(str, command)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=1500,
        **options,
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


def need(call):
    """Calls a function of scripts/dependencies.sh, and returns the environment that it leaves."""
    script = f'set -e; source "$1"; {call}; printf "\\0"; env -0'
    listing = run("bash", "-c", script, "install tests", ROOT / "scripts/dependencies.sh")
    return dict(entry.split("=", 1) for entry in listing.split("\0")[1:-1])


def batch(debugger, *commands):
    return [debugger, "-nx", "-batch", *(word for each in commands for word in ("-ex", each))]


def check_main_job(program, folder, cuda_gdb=None, gdb="gdb", host=(), flags=()):
    """Debugs a dump and an emulated kernel from `folder`. `host` comes before each command."""
    folder.mkdir()
    shutil.copy(unpacked("ring_sum_divergent"), folder / "job.core")
    shutil.copy(ROOT / "examples/ring_sum.cu", folder)
    cuda_gdb = cuda_gdb or need("need_cuda_gdb")["CUDA_GDB"]

    def do(*command):
        return run(*host, *command, cwd=folder, env={**os.environ, "CUDA_GDB": str(cuda_gdb)})

    own_folder = program.resolve().parent
    init = do(program, "init", "gdb").strip()
    assert init == f"source {own_folder}/python/load_gdb.py"

    opening = [init, "target cudacore job.core", "tile focus 3 --thread 40"]
    output = do(*batch(cuda_gdb, *opening, "print gid", "tile watch --thread 7 gid * 2"))
    assert "$1 = 424\n" in output and re.search(r"\n7 +782\n", output), output
    shutil.copy(ROOT / "tests/cores/ring_sum_divergent.core.xz", folder)
    assert "found no fault" in do(program, "report", "--html", "job.html", "job.core")
    assert report_in(folder / "job.html")["tables"]
    assert "found no fault" in do(program, "report", "ring_sum_divergent.core.xz")

    do(program, "cc", *flags, "ring_sum.cu", "-o", "ring_sum")
    session = [init, "file ring_sum", f"break {at('ring_sum.cu', 'START')}", "run 4 64", "delete"]
    session += ["tile focus 1", f"tile run-to {at('ring_sum.cu', 'STORE')}"]
    output = do(*batch(gdb, *session, "tile watch --thread 2-3 sum", "continue"))
    assert re.search(r"\n2 +277\n3 +565\n", output), output
    assert "RESULT no error bad=0" in output, output

    do(program, "cc", "--races", *flags, "ring_sum.cu", "-o", "checked")
    assert "RESULT no error bad=0" in do("./checked", 2, 64)


def check_emulation(program, folder, host=()):
    """Runs what plain nvcc built. The runtime must find the translator, and the host's lines."""
    shutil.copy(ROOT / "examples/reduce.cu", folder)
    script = 'nvcc -ccbin "${CXX:-g++}" -arch=compute_80 -g -lineinfo reduce.cu -o plain'
    script += ' && XDG_CACHE_HOME=$PWD "$0" emulate --races ./plain; echo "status $?"'
    output = run(*host, "/bin/sh", "-c", script, program, cwd=folder)
    assert "writes it at reduce.cu:13" in output and "launched at reduce.cu:27" in output, output
    assert "should be 10240" in output and output.endswith("status 99\n"), output
