from harness import Debugger, at, compiled


def test_host_and_device_focus(start):
    debugger = start("ring_sum.cu", at("ring_sum.cu", "LOOP"), "4 64")
    debugger("tile focus 2 --thread 9")
    assert debugger.json("focus host")["tile"] is None
    assert "main" in debugger("bt")
    debugger("frame function main")
    assert debugger.column("--tile 1 --thread 3 gid") == [67]
    assert debugger.value("blocks") == "4"
    assert "on the host" in debugger.error("tile watch gid")
    assert debugger.json("focus back")["thread"] == [9, 0, 0]
    assert debugger.value("gid") == "137"


def test_a_display_marks_what_changed(start):
    debugger = start("ring_sum.cu", at("ring_sum.cu", "START"), "1 32")
    debugger(f"tile run-to {at('ring_sum.cu', 'LOOP')}")
    assert "*" not in debugger("tile display t, sum")
    assert debugger("next").splitlines()[-1].split("  ")[-1] == "*0.5..15.5 (+0.5)"
    debugger("set var sum = 7")
    assert debugger.column("--thread 0 sum") == [7]


def test_before_any_kernel():
    with Debugger(compiled("ring_sum.cu")) as debugger:
        debugger("break main")
        debugger("break ring_sum.cu:34")
        debugger("run 2 32")
        assert "not using a GPU yet" in debugger.error("tile focus 0")
        debugger("continue")
        assert "No kernel is running" in debugger.error("tile focus 0")
        assert "bad=0" in debugger("continue")
