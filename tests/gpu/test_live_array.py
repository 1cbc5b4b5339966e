from harness import at


def test_each_memory_space(start):
    debugger = start("data.cu", at("data.cu", "WAIT"))
    debugger("tile focus 1 --thread 2")
    assert debugger.json("array counts")["values"][3] == list(range(124, 132))
    assert debugger.json("array history")["values"] == [2 + i / 8 for i in range(6)]
    assert debugger.json("array --shape 64x64 field")["values"][63] == list(range(63, -1, -1))
    assert debugger.json("array panel")["shape"] == [96]
    assert "past the shared allocation" in debugger.error("tile array --shape 97 panel")
    wild = debugger.json("array --shape 2 --type int 0x100000000")["values"]
    assert wild == [{"unavailable": "cannot access memory"}] * 2


def test_generic_pointers(start):
    debugger = start("values.cu", at("values.cu", "WAIT_EVEN"))
    for space in ["shared", "local", "global"]:
        report = debugger.json(f"array --shape 1 in_{space}")
        assert report["sources"][0]["space"] == space
        assert report["values"] == [float(debugger.value(f"*in_{space}"))]
    assert "past the shared allocation" in debugger.error("tile array --shape 500 in_shared")


def test_optimised_code(start):
    debugger = start("values.cu", at("values.cu", "WAIT_EVEN"), build="lineinfo")
    assert set(debugger.column("--thread 0-9 scale")) == {0.5}
    assert debugger.column("--thread 0-4 primes[threadIdx.x]") == [2, 3, 5, 7, 11]
    assert debugger.json("array --slice 1 grid")["values"] == [[2.5, 3, 3.5, 4, 4.5]]
