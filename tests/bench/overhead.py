"""What `tilescope run` costs a program in which nothing is wrong."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BUILD, ROOT
from supervised import build_driver, python_job

RUN = [BUILD / "tilescope", "run"]
LOOP = [sys.executable, ROOT / "tests/kernels/frameworks/training_loop.py"]


def timed(command, **variables):
    """Each program times its own loop, so start-up does not count."""
    output = subprocess.check_output(command, env={**os.environ, **variables}, timeout=300)
    return [float(line) for line in output.splitlines() if line[:1].isdigit()]


def run_on_the_host(figures):
    """The mock driver takes no time, so this is the agent's own."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build_driver(folder)
        job = [*python_job(folder, sys.executable, folder), "timed"]
        (plain,), (watched,) = (timed([*before, *job], FATE="none") for before in ([], RUN))
    figures.add("run: 1000 launches on a mock driver", 1000 * watched, ("plain", 1000 * plain))


def run_a_training_loop(figures):
    if not shutil.which("nvidia-smi") or not importlib.util.find_spec("torch"):
        figures.remark("run: the training loop was skipped, because it needs a GPU and PyTorch")
        return
    baselines = {
        "plain": timed(LOOP),
        "the driver's dumps alone": timed(LOOP, CUDA_ENABLE_COREDUMP_ON_EXCEPTION="1"),
        "compute-sanitizer": timed(["compute-sanitizer", *LOOP, "1"]),
    }
    for options in ([], ["--hang", "60"]):
        for index, seconds in enumerate(timed([*RUN, *options, *LOOP])):
            work = f"{' '.join(['run', *options])}: a step of the {('large', 'small')[index]} model"
            figures.add(work, seconds, *((name, each[index]) for name, each in baselines.items()))


ALL = [run_on_the_host, run_a_training_loop]
