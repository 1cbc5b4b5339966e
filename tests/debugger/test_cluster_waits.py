"""A pipeline in which one tile of a cluster hangs, and so its peer waits for it."""


def test_a_wait_for_the_cluster_is_no_wait_for_an_mbarrier(dump):
    debugger = dump("pipeline4")
    assert "288 at a barrier" in debugger("tile stacks --kernel 1 --tile 4")
    assert debugger.json("stacks --kernel 1 --tile 4")["roots"][0]["line"] == 58
    verdict = debugger("tile triage --kernel 1")
    assert "mbarrier" not in verdict
    assert "32 threads (256-287) wait at the cluster barrier" in verdict
