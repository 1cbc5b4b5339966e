"""Triage on the emulator gives neither an all-clear nor an accusation without grounds."""

import contextlib
import json
import subprocess

import pytest

from harness import BUILD, Debugger, at, emulated, line_of


@pytest.fixture
def gdb():
    with contextlib.ExitStack() as stack:
        yield lambda *built: stack.enter_context(Debugger(emulated(*built), executable="gdb"))


def kinds(debugger):
    return [each["kind"] for each in debugger.json("triage")["findings"]]


def stop_at(debugger, mark, kernel, skipped=0):
    debugger("delete")
    debugger(f"break {at('loops.cu', mark)}")
    debugger(f"ignore $bpnum {skipped}")
    assert "Breakpoint" in debugger(f"run {kernel}")


def test_a_loop_whose_exit_test_nothing_changes(gdb):
    debugger = gdb("loops.cu")
    debugger("set disassembly-flavor intel")
    for mark, kernel in [
        ("FORGOTTEN", "forgotten_step"),
        ("WRONG_COUNTER", "wrong_counter"),
        ("WITH_BARRIER", "with_barrier"),
        ("ONE_WARP", "in_one_warp"),
    ]:
        stop_at(debugger, f"{mark}_BODY", f"endless_{kernel}")
        report = debugger.json("triage")
        [loop] = [each for each in report["findings"] if each["kind"] != "barrier-wait"]
        assert (loop["kind"], loop["certainty"]) == ("endless-loop", "suspected")
        assert loop["line"] == line_of("loops.cu", mark) and report["summary"] is None
        assert mark == "ONE_WARP" or report["findings"] == [loop]


def test_loops_that_end_are_not_accused(gdb):
    debugger = gdb("loops.cu")
    for mark in ["NESTED", "BY_POINTER", "BY_STRUCT", "BY_FLAG", "BY_FLOAT", "BY_SWAP"]:
        stop_at(debugger, mark, "finite_loops")
        assert kinds(debugger) == [], mark
    stop_at(debugger, "SOME_ROUNDS", "some_rounds")
    report = debugger.json("triage")
    assert report["checked"] == ["faults", "barriers", "loops"]
    assert "Races were not looked for" in report["summary"]


def test_a_counted_loop_over_volatile_memory_does_not_poll(gdb):
    debugger = gdb("loops.cu")
    stop_at(debugger, "VOLATILE_SUM", "finite_volatile_sum", skipped=60)
    assert kinds(debugger) == []


def test_tiles_that_have_exited_are_not_waiting_for_room(gdb):
    debugger = gdb("loops.cu")
    stop_at(debugger, "LAST_TILE", "last_tile_left", skipped=500)
    assert debugger.json("stacks")["roots"][0]["count"] == 64
    assert kinds(debugger) == ["polling-loop"]


def test_a_choice_of_no_live_thread_fails(gdb):
    debugger = gdb("loops.cu")
    stop_at(debugger, "NESTED", "finite_loops")
    assert "incomplete" in debugger.error("tile triage --where n<0")
    assert debugger.value('$tile("triage --where n<0", "findings.length")') == "1"


RACE = "__global__ void k(int *p) { p[0] = threadIdx.x; }"
BARRIER = """__global__ void k(int *p) {
    if (threadIdx.x < 32) __syncthreads();
    else __syncthreads();
}"""
MAIN = "int main() { int *p; cudaMalloc(&p, 4); k<<<1, 64>>>(p); cudaDeviceSynchronize(); }"


@pytest.mark.parametrize(
    ("kernel", "kind"), [(RACE, "write-after-write"), (BARRIER, "divergent-barrier")]
)
def test_a_hazard_is_in_the_triage_and_its_reports(gdb, tmp_path, kernel, kind):
    source, stored = tmp_path / "racy.cu", tmp_path / "stop.json"
    source.write_text(f"{kernel}\n{MAIN}\n")
    debugger = gdb(source, "--races")
    debugger("tile races on")
    assert kind in debugger("run")
    report = debugger.json("triage")
    [finding] = report["findings"]
    assert [finding["hazard"]] == debugger.json("races")["hazards"]
    assert finding["kind"] == "hazard" and kind in finding["message"]
    assert "hazards" in report["checked"] and report["summary"] is None
    debugger(f"tile report --output {stored}")
    assert json.loads(stored.read_text())["findings"] == [finding]
    text = subprocess.check_output([BUILD / "tilescope", "report", stored], text=True)
    assert kind in text and "found no" not in text


GRID_SYNC = """#include <cooperative_groups.h>
__global__ void k() { cooperative_groups::this_grid().sync(); }
__global__ void split(int *p) {
    if (threadIdx.x < 64) __syncthreads();
    else __syncthreads();
}
int main(int count, char **) {
    if (count > 1) split<<<1, 96>>>(nullptr);
    else cudaLaunchCooperativeKernel((void *)k, 3, 32, nullptr);
    cudaDeviceSynchronize();
}
"""


def test_waits_for_tiles_and_for_frozen_threads(gdb, tmp_path):
    source = tmp_path / "waits.cu"
    source.write_text(GRID_SYNC)
    debugger = gdb(source)
    debugger("tbreak k")
    debugger("run")
    debugger("tile freeze --tile 0")
    assert "Only frozen" in debugger("continue")
    # As on a GPU, one thread of each tile polls, and holds up the others.
    poll, wait = debugger.json("triage")["findings"]
    assert (poll["kind"], poll["tiles"], poll["line"]) == ("polling-loop", "1-2", 2)
    assert "in the grid's sync()" in poll["message"] and poll["role"] == "effect"
    assert (wait["kind"], wait["role"]) == ("barrier-wait", "effect")
    debugger("tbreak split")
    debugger("run split")
    debugger("tile freeze --thread 31")
    assert "Only frozen" in debugger("continue")
    assert kinds(debugger) == ["barrier-wait", "barrier-wait"]


def test_a_failed_assert_gives_its_text_and_line(gdb):
    debugger = gdb("api/launches.cu")
    debugger("run a_fault_lasts_until_a_reset")
    (fault,) = debugger.json("triage")["findings"]
    line = line_of("api/launches.cu", "INSIST")
    assert (fault["assertion"]["text"], fault["assertion"]["line"]) == (
        "threadIdx.y != value",
        line,
    )
    assert f"the assertion `threadIdx.y != value` at launches.cu:{line}" in fault["message"]
    assert fault["thread"] == [0, 3, 0]


RELAUNCHES = """__global__ void k(int *p) {
    p[blockIdx.x] = 1;
}
int main() {
    int *p;
    cudaMalloc(&p, 32);
    for (int launch = 0; launch < 3; launch++) k<<<8, 32>>>(p);
}
"""


def test_the_first_tile_of_each_launch_stops_before_the_others_run(gdb, tmp_path):
    source = tmp_path / "relaunches.cu"
    source.write_text(RELAUNCHES)
    debugger = gdb(source)
    debugger("tbreak main")
    debugger("run")
    debugger("tile break relaunches.cu:2 --tile 0")
    for _ in range(3):
        debugger("continue")
        assert debugger.json("stacks")["roots"][0]["count"] == 8 * 32
