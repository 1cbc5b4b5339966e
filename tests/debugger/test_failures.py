"""Whichever question to the debugger fails, a command fails or is right, and so is the next one."""

from pathlib import Path

import pytest

from harness import GDB_WITHOUT_GLIBC, Debugger, at, emulated

COUNTING = """
__device__ int passes;
__global__ void count() {
    for (int round = 0; round < 100000; round++) {
        __syncthreads();
        if (threadIdx.x == 1)
            passes++;
        __syncthreads();
        int seen = round;
    }
}
int main() {
    count<<<1, 2>>>();
    cudaDeviceSynchronize();
}
"""


def sweep(debugger, call):
    debugger.timeout = 120
    folder = str(Path(__file__).parent)
    trials, faults = debugger.python(
        f"import sys\nsys.path.append({folder!r})\nsys.dont_write_bytecode = True\n"
        f"import failure_sweep\nresult = failure_sweep.{call}"
    )
    assert trials >= 10
    assert not faults, "\n".join(each[:500] for each in faults)


@pytest.mark.parametrize(
    "core, command",
    [
        ("missing_warps", "triage"),
        ("two_spins_lineinfo", "triage"),
        ("misaligned", "triage"),
        ("missing_warps", "report --json warp"),
        ("ring_sum_divergent", "watch --thread 0-3 t, s[t], (char)t, a"),
        ("ring_sum_divergent", "stacks"),
        ("ring_sum_divergent", "threads --where t<3"),
        ("ring_sum_divergent", "source"),
        ("ring_sum_divergent", "array s"),
    ],
)
def test_a_view_of_a_dump(dump, core, command):
    sweep(dump(core), f"sweep_view({'tile ' + command!r})")


@pytest.mark.parametrize(
    "command",
    [
        "triage",
        "report --json t",
        "watch --thread 1-3 t, s[t], (char)t",
        "stacks",
        "threads --where t<3",
        "source",
        "array s",
    ],
)
def test_a_view_on_the_emulator(command):
    with Debugger(*GDB_WITHOUT_GLIBC, emulated("ring_sum.cu"), executable="gdb") as debugger:
        debugger(f"tbreak {at('ring_sum.cu', 'LOOP')}")
        debugger("run 1 4")
        sweep(debugger, f"sweep_view({'tile ' + command!r})")


def test_a_tile_breakpoint_misses_no_hit(tmp_path):
    source = tmp_path / "counting.cu"
    source.write_text(COUNTING)
    with Debugger(*GDB_WITHOUT_GLIBC, emulated(source), executable="gdb") as debugger:
        debugger('tile break counting.cu:9 --where "threadIdx.x == 1 && round >= 0"')
        assert "tile 0" in debugger("run")
        sweep(debugger, "sweep_stop('passes')")
