"""Builds the programs of tests/gates, which gate PTX with no debugger."""

import os
import subprocess
from pathlib import Path

from loaded_cubins import build_probe, build_with_library

from harness import CACHE, toolkit_of


def build(folder, name, *more):
    return build_with_library(Path(folder) / name, f"tests/gates/{name}.c", *more)


def build_for_gpu(name):
    """It goes beside the kernels, since a host with a copied build may lack our libraries."""
    folder = CACHE / "programs"
    if os.environ.get("TILESCOPE_PREBUILT") and (folder / name).exists():
        return folder / name
    folder.mkdir(exist_ok=True)
    if name == "probe_conditions":
        return build_probe(name, folder)
    headers = toolkit_of("nvcc") / "include"
    return build(folder, name, "tests/gates/rig.c", f"-I{headers}")


def ptx_of(source, folder, *flags):
    ptx = Path(folder) / f"{source.stem}.ptx"
    subprocess.run(["nvcc", "-w", "-ptx", *flags, source, "-o", ptx], check=True)
    return ptx
