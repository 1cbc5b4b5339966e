"""Lines of optimised code that cuda-gdb swaps for others."""


def test_a_line_that_holds_only_an_inlined_call_keeps_its_code(dump):
    debugger = dump("pipeline4")
    assert "line 36" in debugger("break pipeline.cu:35")
    for line in (35, 36):
        rows = debugger.json(f"source pipeline.cu:{line}")["rows"]
        assert rows[len(rows) // 2]["line"] == line
