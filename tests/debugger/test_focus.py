import pytest


def where(debugger, arguments=""):
    report = debugger.json(f"focus {arguments}")
    assert debugger.value("blockIdx") == "{{x = {}, y = {}, z = {}}}".format(*report["tile"])
    assert debugger.value("threadIdx") == "{{x = {}, y = {}, z = {}}}".format(*report["thread"])
    return report["tile"], report["thread"]


def test_stock_commands_follow_the_focus(dump):
    debugger = dump("ring_sum_divergent")
    report = debugger.json("focus 3 --thread 41")
    assert (report["function"], report["line"]) == ("helper", 5)
    assert report["file"].endswith("ring_sum.cu")
    assert "in work" in debugger("bt")
    debugger("tile focus --thread 40")
    assert debugger.value("gid") == "424"


def test_every_way_of_naming_a_thread(dump):
    debugger = dump("values")
    assert where(debugger, "(1, 2, 0) --thread 4,1,2") == ([1, 2, 0], [4, 1, 2])
    assert where(debugger, "7") == ([1, 0, 1], [4, 1, 2])
    assert where(debugger, "next") == ([0, 1, 1], [4, 1, 2])
    assert where(debugger, "--thread next") == ([0, 1, 1], [0, 2, 2])
    assert where(debugger, "prev") == ([1, 0, 1], [0, 2, 2])
    assert where(debugger, '--where "gid == 100"') == ([0, 1, 0], [0, 2, 0])
    assert where(debugger, 'next --where "f != f"') == ([1, 1, 0], [3, 0, 0])
    assert where(debugger, 'prev --where "f != f"') == ([0, 1, 0], [3, 0, 0])
    assert where(debugger, "back") == ([1, 1, 0], [3, 0, 0])
    assert where(debugger, "back") == ([0, 1, 0], [0, 2, 0])


def test_a_refusal_says_why_and_moves_nothing(dump):
    debugger = dump("grid_barrier")
    before = where(debugger, "0 --thread 3")
    for arguments, reason in {
        "499": "not resident",
        "500": "outside the grid",
        "0,1": "outside the grid",
        "1 --thread 64": "outside the tile",
        "prev": "no resident thread",
        '--where "threadIdx.x > 99"': "holds in no resident thread",
        "--where nonsense": 'No symbol "nonsense"',
        "--kernel 7": "Kernel 7 is not running",
        "host": "no host thread",
        "1-": "not a set",
    }.items():
        assert reason in debugger.error(f"tile focus {arguments}")
        assert where(debugger) == before


def test_an_exited_thread(dump):
    assert "has exited. Its live threads are 0-42" in dump("values").error("tile focus --thread 44")


@pytest.mark.parametrize("kernel", [0, 1])
def test_several_kernels(dump, kernel):
    debugger = dump("two_kernels")
    assert debugger.json(f"focus 1 --kernel {kernel}")["kernel"] == kernel
    assert debugger("cuda kernel").split() == ["kernel", str(kernel)]
    assert debugger.json("focus 0")["kernel"] == kernel
