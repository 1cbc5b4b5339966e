"""Asynchronous copies, the two sides of a hand-off, barriers' paths and clusters, with --races."""

import re

import pytest
from race_cases import findings, marked_lines, run

from harness import Debugger, emulated

SOURCE = "races/ordering.cu"
LINES = marked_lines(SOURCE)
BUILDS = {"debug": (), "optimised": ("-O3", "-lineinfo")}
RACE = "(read-after-write|write-after-read)"

# The heading, and words from the rest.
EXPECTED = {
    "no_wait": ("async-copy", "cp.async.wait_group N"),
    "no_commit": ("async-copy", "Commit the copy"),
    "late_wait": ("async-copy", "a barrier"),
    "one_stage_short": ("async-copy", "starts a cp.async to it"),
    "changed_source": ("async-copy", "starts a cp.async from it"),
    "copy_after_arrival": ("async-copy", "wait for its mbarrier"),
    "other_mbarrier": ("async-copy", "starts an asynchronous copy to it"),
    "too_few_bytes": ("async-copy", "expect_tx"),
    "stale_parity": ("async-copy", "parity"),
    "multicast": ("async-copy", "thread 0 of tile 1 reads it"),
    "reused_source": ("async-copy", "cp.async.bulk.wait_group.read"),
    "only_read": ("async-copy", "without .read"),
    "busy_operand": ("async-copy", "wgmma.wait_group"),
    "unfilled_operand": ("async-copy", "starts a wgmma that reads it"),
    "early_sum": ("async-copy", "uses one of its accumulators"),
    "sent_value": ("async-copy", "phase of the mbarrier"),
    "peer_read": (RACE, "the cluster's sync()"),
    "peer_write": (RACE, "the cluster's sync()"),
    "no_acquire": ("read-after-write", "__threadfence() after the read of the flag"),
    "no_release": ("read-after-write", "the first thread needs __threadfence()"),
    "volatile_data": ("read-after-write", "Volatile orders nothing"),
    "no_barrier": (RACE, "__syncthreads()"),
    "past_the_written": ("uninitialised-read", "nothing has written it"),
    "bit_fields": ("uninitialised-read on masks", "nothing has written it"),
    "loader_first": ("divergent-barrier", "32 threads wait there, and 32 never came"),
    "loader_last": ("divergent-barrier", "32 threads wait there, and 32 never came"),
    "return_after": ("divergent-barrier", "16 threads wait there, and 48 never came"),
    "uneven_stride": ("divergent-barrier", "36 threads wait there, and 28 never came"),
    "lone_thread": ("divergent-barrier", "1 thread waits at the first barrier, and 255 at the"),
    "older_read": (RACE, "__syncthreads()"),
}


def build(kind):
    return emulated(SOURCE, "--races", "-arch=sm_90a", *BUILDS[kind])


@pytest.mark.parametrize("seed", ["", "1", "2"])
@pytest.mark.parametrize("kind", BUILDS)
def test_each_mistake_is_one_finding_and_its_twin_has_none(kind, seed):
    environment = {"TILESCOPE_SEED": seed} if seed else {}
    mended = run(build(kind), "mended", **environment)
    assert (mended.returncode, mended.stderr) == (0, "")

    racy = run(build(kind), "racy", **environment)
    # Without optimisation, the accumulators of wgmma are copied to the stack at once.
    cases = [case for case in LINES if (kind, case) != ("debug", "early_sum")]
    assert [lines for _, lines in findings(racy)] == [LINES[case] for case in cases]
    texts = re.split(r"^tilescope: ", racy.stderr, flags=re.MULTILINE)[1:-1]
    for case, text in zip(cases, texts, strict=True):
        heading, words = EXPECTED[case]
        assert re.match(heading, text) and words in text, case


def test_a_debugger_stops_once_for_each_mistake():
    with Debugger(build("debug"), executable="gdb") as debugger:
        debugger("tile races on")
        for case in ["no_barrier", "past_the_written", "no_wait"]:
            assert re.search("Hazard 1, " + EXPECTED[case][0], debugger(f"run racy {case}"))
            assert "exited" in debugger("continue")
            assert len(debugger.json("races")["hazards"]) == 1


def test_a_read_is_uninitialised_if_its_race_is_ignored():
    result = run(build("debug"), "racy", "no_barrier", TILESCOPE_RACES_IGNORE="raw,war")
    [(heading, _)] = findings(result)
    assert heading.startswith("uninitialised-read")


def test_selection_in_place_by_the_library_is_silent():
    result = run(emulated("races/selection.cu", "--races", "-O3", "-lineinfo"))
    assert (result.returncode, result.stdout, result.stderr) == (0, "10000\n", "")
