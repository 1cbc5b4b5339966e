"""A pipeline in which tile 5 hangs, and so tile 4 of its cluster waits for it."""

import pytest

from harness import line_of


def findings(debugger):
    return debugger.json("triage --kernel 1")["findings"]


def outline(finding):
    return tuple(finding[key] for key in ("kind", "role", "tiles", "threads", "line"))


def state(finding):
    keys = ("variable", "phase", "expected", "arrived", "pending_bytes")
    return tuple(finding["mbarrier"][key] for key in keys)


def supply(finding):
    return [each["line"] for each in finding["supplied_at"]], finding["suppliers"]


def test_bytes_that_were_announced_and_never_copied(dump):
    full, empty, _ = findings(dump("pipeline1"))
    assert outline(full) == ("mbarrier-wait", "cause", "5", 256, 46)
    assert state(full) == ("s.full[2]", 1, 1, 1, 512) and supply(full) == ([36, 38], "")
    assert full["message"].startswith("At pipeline.cu:46, 256 threads")
    for words in "lacks 512 transaction bytes", "31 threads (257-287) wait at pipeline.cu:57":
        assert words in full["message"]
    assert outline(empty) == ("mbarrier-wait", "effect", "5", 1, 35)
    assert state(empty) == ("s.empty[2]", 1, 8, 0, 0) and supply(empty) == ([50], "0-255")
    assert int(empty["mbarrier"]["address"], 16) - int(full["mbarrier"]["address"], 16) == 4 * 8


def test_a_skipped_arrival_comes_before_its_many_victims(dump):
    empty, full, _ = findings(dump("pipeline2"))
    assert outline(empty) == ("mbarrier-wait", "cause", "5", 1, 35)
    assert "`s.empty[2]`, which has 7 of 8 arrivals" in empty["message"]
    assert outline(full) == ("mbarrier-wait", "effect", "5", 256, 46)
    assert state(full)[2:] == (1, 0, 0) and supply(full) == ([36], "256")


def test_a_wait_for_the_cluster_is_no_wait_for_an_mbarrier(dump):
    debugger = dump("pipeline4")
    assert "288 at a barrier" in debugger("tile stacks --kernel 1 --tile 4")
    assert "mbarrier" not in debugger("tile triage")
    barrier = findings(debugger)[0]
    assert outline(barrier) == ("barrier-wait", "cause", "5", 256, 54)
    assert barrier["barrier"] == {"id": 1, "expected": 288, "arrived": 256}
    assert "32 threads (256-287) wait at the cluster barrier" in barrier["message"]


@pytest.mark.parametrize("bug", [1, 2, 4])
def test_the_peer_waits_at_the_cluster_barrier_and_the_watchdog_comes_last(dump, bug):
    debugger = dump(f"pipeline{bug}")
    *_, peer, watchdog = debugger.json("triage")["findings"]
    assert outline(peer) == ("cluster-wait", "effect", "4", 288, 58)
    assert (peer["waits_for"], peer["certainty"]) == ("5", "known")
    assert [frame["line"] for frame in peer["frames"]] == [22, 58]
    assert outline(watchdog) == ("polling-loop", None, "0", 1, 70)
    assert "this is the hang" not in watchdog["message"]


def test_a_peer_that_was_not_chosen_is_not_called_stuck(dump):
    (peer,) = dump("pipeline1").json("triage --kernel 1 --tile 4")["findings"]
    assert (peer["certainty"], peer["next"]) == ("suspected", "tile triage --kernel 1 --tile 5")
    assert "tile 5, which was not examined" in peer["message"]


def test_an_mbarrier_has_its_symbols_name_when_the_source_is_missing(dump):
    debugger = dump("pipeline1")
    debugger("set directories")
    assert state(findings(debugger)[0]) == ("s + 16400", 1, 1, 1, 512)


@pytest.mark.parametrize(
    ("name", "mark", "counts"),
    [
        ("ring", "WAIT_DRAINED", (32, 0, 0)),
        ("ring_debug", "WAIT_DRAINED", (32, 0, 0)),
        ("leaves", "WAIT_ONCE", (64, 32, 0)),
        ("library_copy", "WAIT_COPY", (64, 64, 16)),
    ],
)
def test_other_shapes_of_waiting(dump, name, mark, counts):
    cause = dump(f"causes_{name}").json("triage")["findings"][0]
    assert (cause["role"], cause["line"]) == ("cause", line_of("causes.cu", mark))
    assert state(cause)[2:] == counts


def test_an_mbarrier_that_no_register_names_is_unknown(dump):
    (wait,) = dump("causes_library_copy_debug").json("triage")["findings"]
    assert wait["line"] == line_of("causes.cu", "WAIT_COPY") and set(state(wait)) == {None}
    assert "no register says which" in wait["message"]
