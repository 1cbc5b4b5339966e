"""`tile array` at a stop of the host, and on tensors."""

import functools

from harness import at

portable = functools.partial(at, "portable.cu")
tensors = functools.partial(at, "tensors.cu")
STRIDED = [[0, 20, 40], [1, 21, 41]]


def test_device_memory_at_a_stop_of_the_host(start):
    debugger = start("portable.cu", portable("AFTER_LAUNCH"), "uneven")
    expected = [[t + 1000 * (t & 1) for t in range(96)]] * 3
    report = debugger.json("array --shape 3x96 out")
    assert report["values"] == expected
    assert report["sources"][0]["tile"] is None
    assert "min 0, max 1095" in debugger("tile array --shape 3x96 out")
    assert debugger.json("array --shape 2 out + 96")["values"] == [0, 1001]
    assert debugger.json("array --slice 0-95 host")["values"] == expected[0]
    assert debugger.json("array weights")["values"] == [1, 10, 100, 1000]
    assert "in its value" in debugger("tile array --type u8 1 + 257")
    assert "--shape" in debugger.error("tile array out")
    assert "The focus is on the host" in debugger.error("tile array board")


def test_tensors(start):
    debugger = start("tensors.cu", tensors("BEFORE_LAUNCH"), "")
    assert debugger.json("array strided")["values"] == STRIDED
    debugger.break_at(tensors("START"))
    debugger.resume()
    debugger.delete_breakpoints()
    assert debugger.json(f"run-to {tensors('READY')}")["arrived"] == 64

    report = debugger.json("array strided")
    assert (report["values"], report["sources"][0]["layout"]) == (STRIDED, "(2,_3):(_1,20)")
    report = debugger.json("array swizzled")
    assert report["values"] == [list(range(8 * row, 8 * row + 8)) for row in range(8)]
    assert report["sources"][0]["space"] == "shared"
    assert debugger.json("array --slice 3,2-4 swizzled")["values"] == [[26, 27, 28]]
    offsets = [[0, 2], [1, 3], [4, 6], [5, 7]]
    fragments = [[[10 * t + each for each in row] for row in offsets] for t in (2, 3)]
    assert debugger.json("array --thread 2-3 fragment")["values"] == fragments
    assert debugger.column("--thread 2-3 fragment") == fragments
    assert "holds coordinates" in debugger.error("tile array coordinates")
    assert "Leave out --shape" in debugger.error("tile array --shape 4 swizzled")
