"""Tile runs in a warp-specialised pipeline, whose clusters have two tiles."""

import pytest

from harness import architecture

START, CONSUME, REDUCE, NEVER = (f"pipeline.cu:{line}" for line in (26, 48, 52, 61))
# A run must go on however little time a waiting loop is given.
RUN_TO = "run-to --timeout 0.3"


@pytest.fixture
def pipeline(start):
    if int(architecture().removeprefix("sm_").rstrip("a")) < 90:
        pytest.skip("clusters need sm_90")
    return lambda bug=0, **options: start("pipeline.cu", START, str(bug), **options)


def places(debugger, tiles):
    return debugger.json(f"watch --tile {tiles} --group $pc --summary 1")["groups"]


@pytest.mark.parametrize("gates", ["on", "off"])
@pytest.mark.parametrize("build", ["debug", "lineinfo"])
def test_a_tile_goes_through_its_main_loop_and_both_cluster_barriers(pipeline, build, gates):
    debugger = pipeline(build=build, gates=gates)
    others = places(debugger, "0-3 --tile 6-7")
    report = debugger.json(f"{RUN_TO} --tile 4 {CONSUME}")
    assert (report["arrived"], report["also_moved"]) == (256, [[5, 0, 0]])
    assert "wait for an mbarrier at pipeline.cu:35" in report["explanation"]

    report = debugger.json(f"{RUN_TO} --tile 4 {REDUCE}")
    assert (report["arrived"], report["also_moved"]) == (256, [])
    if build == "debug":
        assert debugger.column("--thread 0 acc") == [pytest.approx(64 * 0.7470588)]

    report = debugger.json(f"{RUN_TO} --tile 4 {NEVER}")
    assert (report["outcome"], report["also_moved"]) == ("exited", [[5, 0, 0]])
    assert places(debugger, "0-3 --tile 6-7") == others
    assert "result: no error" in debugger("continue")


def test_a_frozen_peer_stays_and_cuda_gdb_sees_a_thawed_one_move(pipeline):
    debugger = pipeline()
    before = places(debugger, "5")
    debugger("cuda block 5 thread 0")
    old_pc = debugger.value("(long)$pc")
    debugger("tile freeze 5")
    report = debugger.json(f"{RUN_TO} --tile 4 {CONSUME}")
    assert (report["outcome"], report["also_moved"]) == ("no-progress", [])
    assert "need tile 5 of the cluster, which has frozen threads" in report["explanation"]
    assert places(debugger, "5") == before
    debugger("tile thaw all")
    assert debugger.json(f"{RUN_TO} --tile 4 {CONSUME}")["arrived"] == 256
    debugger("cuda block 5 thread 0")
    assert debugger.value("(long)$pc") != old_pc


def test_a_real_deadlock_ends_the_run(pipeline):
    debugger = pipeline(bug=3, build="lineinfo")
    report = debugger.json(f"{RUN_TO} --tile 5 {REDUCE}")
    assert report["outcome"] == "no-progress"
    assert "wait for an mbarrier at pipeline.cu:46" in report["explanation"]
