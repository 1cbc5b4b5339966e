"""Runs the scripts in examples/ as their first lines say to."""

import subprocess

import pytest

from harness import CUDA_GDB, ROOT, emulated, init_line, unpacked


def run_example(name, *commands, executable=CUDA_GDB, program=()):
    options = [word for command in (init_line(), *commands) for word in ("-ex", command)]
    script = ["-x", ROOT / "examples" / name]
    return subprocess.run(
        [executable, "-nx", "-batch", *options, *script, *program],
        capture_output=True,
        text=True,
        timeout=60,
    )


def on_dump(name, dump):
    return run_example(name, f"target cudacore {unpacked(dump)}")


def test_the_check_passes_a_healthy_dump():
    result = on_dump("check_dump.gdb", "ring_sum_divergent")
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("holds in 1024 threads") == 2
    assert "v == v holds in 512 threads" in result.stdout


def test_the_check_fails_another_kernels_dump():
    result = on_dump("check_dump.gdb", "split_sync")
    assert result.returncode == 1 and "holds" not in result.stdout


@pytest.mark.parametrize(
    ("dump", "status", "words"),
    [("ring_sum_divergent", 0, "Nothing is stuck."), ("split_sync", 2, "hangs.cu:9")],
)
def test_the_hang_report(dump, status, words):
    result = on_dump("hang_report.gdb", dump)
    assert result.returncode == status and words in result.stdout, result.stderr


def test_the_python_analysis():
    result = on_dump("tile_totals.py", "ring_sum_divergent")
    for tile in range(8):
        total = sum(range(128 * tile, 128 * tile + 128)) / 2
        assert f"tile ({tile}, 0, 0): 128 values, total {total}" in result.stdout, result.stderr
    assert "far above the mean of tile 7: threads 119-127\n" in result.stdout


def test_the_branch_on_an_outcome():
    program = ["--args", emulated("ring_sum.cu"), "4", "64"]
    result = run_example("branch_on_outcome.gdb", executable="gdb", program=program)
    assert result.returncode == 0, result.stderr
    assert "The branch split the tile: 32 threads took it." in result.stdout
