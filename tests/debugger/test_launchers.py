"""Each rank has files of its own, whichever launchers started it."""

import os
import re
import subprocess

import pytest

from harness import ROOT, Debugger, unpacked

NESTED = {"RANK": "5", "OMPI_COMM_WORLD_RANK": "1", "PMI_RANK": "1", "SLURM_PROCID": "1"}


def run_wrapper(tmp_path, variables):
    recipe = re.search(
        r"#!/bin/sh\n# with-dumps[^`]*", (ROOT / "docs/guides/many-ranks.md").read_text()
    )
    program = ["printenv", "CUDA_COREDUMP_FILE", "CUDA_COREDUMP_PIPE"]
    return subprocess.run(
        ["sh", "-c", recipe[0], "with-dumps", *program],
        env={"PATH": os.environ["PATH"], "USER": "ada", **variables},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("variables", [NESTED, *({name: "5"} for name in NESTED)])
def test_the_documented_wrapper_names_dumps_by_rank(tmp_path, variables):
    names = run_wrapper(tmp_path, variables).stdout.split()
    assert names == [f"{tmp_path}/rank-5.core", "/tmp/ada-rank-5.pipe"]


def test_the_documented_wrapper_refuses_without_a_rank(tmp_path):
    done = run_wrapper(tmp_path, {})
    assert done.returncode and "no launcher" in done.stderr and not done.stdout


def test_a_report_takes_the_rank_of_torchrun_under_another_launcher(tmp_path, monkeypatch):
    for name, value in NESTED.items():
        monkeypatch.setenv(name, value)
    with Debugger() as debugger:
        debugger(f"target cudacore {unpacked('ring_sum_divergent')}")
        debugger(f"tile report --output {tmp_path}/rank-%r.json")
    assert [path.name for path in tmp_path.iterdir()] == ["rank-5.json"]
