"""Runs scripts that were written for release 1, and collects what they print and write.

`PYTHONPATH=tests python3 -m release_1.jobs TILESCOPE` records the samples. Give it only release 1.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import CUDA_GDB, ROOT, unpacked

HERE = Path(__file__).parent
CC_FLAGS = """--races -ccbin g++ -gencode arch=compute_80,code=sm_80 -std=c++17 -O2 -g -G -lineinfo
    -I. -isystem . -include cstdio -DNAME=1 -UOTHER -w -x cu -Xcompiler -Wall,-fPIC -Xptxas -O3
    --extended-lambda --expt-relaxed-constexpr --default-stream per-thread -MMD -MP -MF deps"""
# What tells of the machine, or of the day.
ORIGIN = {"host": "host", "pid": 1, "written": "time"}


class Job:
    def __init__(self, tilescope, folder):
        self.tilescope, self.folder, self.answers = tilescope, folder, {}
        for path in [*HERE.glob("*.gdb"), HERE / "analysis.py", *ROOT.glob("examples/*.cu")]:
            shutil.copy(path, folder)

    def run(self, *command, statuses=(0,)):
        result = subprocess.run(
            command,
            cwd=self.folder,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        assert result.returncode in statuses, result.stdout[-2000:]
        return result.stdout

    def keep(self, name, text):
        text = text.replace(f"{self.folder}/", "")
        answer = json.loads(text) if text.startswith("{") else text
        if isinstance(answer, dict) and "origin" in answer:
            answer["origin"].update({k: v for k, v in ORIGIN.items() if answer["origin"][k]})
        self.answers.setdefault(name, []).append(answer)

    def debug(self, debugger, opening, script):
        """Keeps each line of JSON, and each that begins with "=", under its command."""
        init = self.run(self.tilescope, "init", "gdb").strip()
        commands = [init, "directory .", opening, "set trace-commands on"]
        options = [word for command in commands for word in ("-ex", command)]
        for line in self.run(debugger, "-nx", "-batch", *options, "-x", script).splitlines():
            if re.match(r"\++(tile|printf|source) ", line):
                command = line.lstrip("+")
            elif line.startswith(('{"', "= ")):
                self.keep(command, line)
        for pattern in ("*.csv", "*.jsonl", "*.txt", "*.tile"):
            for path in sorted(self.folder.glob(pattern)):
                for line in path.read_bytes().decode().splitlines(keepends=True):
                    self.keep(path.name, line)
        for path in self.folder.glob("*.npy"):
            self.keep(path.name, hashlib.sha256(path.read_bytes()).hexdigest())
        for path in self.folder.glob("report.json"):
            self.keep(path.name, path.read_text())

    def link_dump(self, name, link):
        (self.folder / link).symlink_to(unpacked(name))


def dump(job):
    job.link_dump("ring_sum_divergent", "job.core")
    job.debug(CUDA_GDB, "target cudacore job.core", "dump.gdb")


def ranks(job):
    names = ["split_sync", "split_sync", "misaligned", "missing_warps"]
    files = [f"rank-{rank}.core" for rank in range(len(names))]
    for name, file in zip(names, files):
        job.link_dump(name, file)
    options = ["--json", "--all", "--jobs", "2", "--timeout", "60", "--directory", "."]
    job.keep("report", job.run(job.tilescope, "report", *options, "--html", "job.html", *files))


def emulator(job):
    job.run(job.tilescope, "cc", *CC_FLAGS.split(), "-c", "ring_sum.cu")
    job.run(job.tilescope, "cc", "--races", "ring_sum.o", "-L.", "-lm", "-lcudart", "-o", "program")
    job.debug("gdb", "file program", "emulator.gdb")


def races(job):
    job.run(
        job.tilescope, "cc", "--races", "-arch=sm_70", "-std=c++11", "reduce.cu", "-o", "program"
    )
    job.run("./program", statuses=[1])
    job.debug("gdb", "file program", "races.gdb")


JOBS = {each.__name__: each for each in (dump, ranks, emulator, races)}


def answers(name, tilescope, folder):
    job = Job(tilescope, folder)
    JOBS[name](job)
    return job.answers


def samples(name):
    return dict(map(json.loads, (HERE / f"{name}.jsonl").read_text().splitlines()))


if __name__ == "__main__":
    for name in JOBS:
        with tempfile.TemporaryDirectory() as folder:
            found = answers(name, Path(sys.argv[1]).resolve(), Path(folder))
        (HERE / f"{name}.jsonl").write_text("".join(f"{json.dumps(e)}\n" for e in found.items()))
