"""`tilescope run` with the real driver. tests/debugger/test_run.py has the rest, on a mock."""

import importlib.util
import json
import os
import subprocess
import sys

import pytest

from harness import BUILD, GATE_CACHE, ROOT, compiled, line_of

FRAMEWORKS = ROOT / "tests/kernels/frameworks"
needs_triton = pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="no Triton")


def run(*words, status=99):
    ran = subprocess.run(
        [BUILD / "tilescope", "run", "--json", *words],
        env={**os.environ, "XDG_CACHE_HOME": GATE_CACHE.name},
        stdout=subprocess.PIPE,
        text=True,
        timeout=90,
    )
    *output, last = ran.stdout.splitlines()
    result = json.loads(last)
    print(output, result["findings"], result["notes"])
    assert ran.returncode == status
    return result, "\n".join(output)


def train():
    return compiled("train.cu", "lineinfo", ("-g",))


def test_a_program_with_no_fault():
    result, output = run("--hang", "20", train(), status=0)
    assert "cudaSuccess" in output and result["notes"] == []
    assert [each["launches"] for each in result["processes"]] == [400]


def test_a_fault():
    result, output = run(compiled("faults.cu"), "misaligned")
    (finding,) = result["findings"]
    assert "RESULT misaligned address" in output and not result["ended_by_tilescope"]
    assert (finding["launch"], finding["thread"]) == (0, [5, 0, 0])
    assert finding["line"] == line_of("faults.cu", "MISALIGNED")
    assert finding["launched_by"]["function"] == "main"
    assert (finding["allocation"]["size"], finding["allocation"]["offset"]) == (256, 21)


def test_the_program_hears_of_its_failed_assert():
    result, output = run(compiled("causes.cu", "lineinfo"), "asserts")
    assert "RESULT device-side assert" in output
    assert result["findings"][0]["thread"] == [63, 0, 0]


def test_a_hang():
    result, _ = run("--hang", "1", compiled("hangs.cu"), "missing_warps")
    assert (result["findings"][0]["kind"], result["findings"][0]["launch"]) == ("hang", 0)
    assert "barrier-wait" in [each["kind"] for each in result["findings"]]


def test_the_first_nan():
    (finding,) = run("--nan", train())[0]["findings"]
    assert (finding["launch"], finding["tile"]) == (150, [70001, 0, 0])
    assert (finding["line"], finding["formula"]) == (line_of("train.cu", "FIRST_NAN"), "0 / 0")


@needs_triton
def test_a_nan_in_a_replay_of_triton():
    script = FRAMEWORKS / "softmax_graph.py"
    (finding,) = run("--nan", sys.executable, script)[0]["findings"]
    assert (finding["launch"], finding["tile"]) == (251, [43210, 0, 0])
    lines = script.read_text().splitlines()
    assert lines[finding["launched_by"]["line"] - 1].strip() == "graph.replay()"


@needs_triton
@pytest.mark.parametrize("mode", ["fault", "graph", "index"])
def test_a_bad_index_in_python(mode):
    script = FRAMEWORKS / "gather.py"
    finding = run(sys.executable, script, mode)[0]["findings"][0]
    assert finding["launched_by"]["file"] == str(script)
    if mode == "index":
        assert "index out of bounds" in finding["assertion"]["text"]
    else:
        assert finding["tile"] == [41, 0, 0] and finding["allocation"]


@needs_triton
def test_under_torchrun():
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=1"]
    result, _ = run(*launcher, FRAMEWORKS / "gather.py", "fault")
    assert [each["ranks"] for each in result["findings"]] == ["rank 0"]
