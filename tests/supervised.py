"""Builds the programs that `tilescope run` is tried on with no GPU: a job on a mock driver."""

import shutil
import subprocess

from harness import ROOT

FOLDER = ROOT / "tests/debugger/agent"
FLAGS = ["-w", "-g", "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{ROOT}/include", f"-I{ROOT}/common"]
FRAMEWORK = "def call(function, *arguments):\n    return function(*arguments)\n"


def build_driver(folder):
    sources = [FOLDER / "driver.c", FOLDER / "failing_gpu.c"]
    library = ["-shared", "-fPIC", "-Wl,-Bsymbolic,-soname,libcuda.so.1", "-o", "libcuda.so.1"]
    subprocess.run(["cc", *FLAGS, *sources, *library, "-pthread"], cwd=folder, check=True)


def build_job(folder):
    """Makes `job` from job.cu, and `bare_job`, whose host code has no lines."""
    runtime = [FOLDER / "runtime.c", "-shared", "-fPIC", "libcuda.so.1", "-o", "libcudart.so"]
    subprocess.run(["cc", *FLAGS, *runtime, f"-Wl,-rpath,{folder}"], cwd=folder, check=True)
    flags = ["-arch=sm_90", "-g", "-lineinfo", "-cudart", "none", "-cudadevrt", "none"]
    link = ["-L.", "-lcudart", "-Xlinker", f"-rpath={folder}", "-o", "job"]
    subprocess.run(["nvcc", *flags, FOLDER / "job.cu", *link], cwd=folder, check=True)
    subprocess.run(["strip", "--strip-debug", "job", "-o", "bare_job"], cwd=folder, check=True)


def python_job(folder, python, script_folder):
    """The command that runs a copy of job.py."""
    framework = script_folder / "site-packages/framework.py"
    framework.parent.mkdir(parents=True, exist_ok=True)
    framework.write_text(FRAMEWORK)
    script = shutil.copy(FOLDER / "job.py", script_folder)
    return [python, script, folder / "libcuda.so.1", framework]
