"""Steps at calls that recurse, or that go through pointers."""

from harness import at, line_of


def lines(debugger):
    return {(row["line"], row["count"]) for row in debugger.json("threads")["rows"]}


def test_next_passes_over_recursion_and_step_follows_a_pointer(start):
    debugger = start("calls.cu", at("calls.cu", "START"), "")
    debugger(f"tile run-to {at('calls.cu', 'RECURSES')}")
    # From this frame on, the frame's own caller and its callees return to one address.
    debugger("tile step")
    debugger(f"tile run-to {at('calls.cu', 'RECURSES')}")
    assert set(debugger.column("n")) == {3}
    assert debugger.json("next")["arrived"] == 64
    assert lines(debugger) == {(line_of("calls.cu", "RETURNED"), 64)}
    assert set(debugger.column("10 * n + rest")) == {33}
    debugger(f"tile run-to {at('calls.cu', 'POINTER')}")
    debugger("tile step")
    rows = debugger.json("threads")["rows"]
    assert [(row["function"], row["count"]) for row in rows] == [("twice", 32), ("thrice", 32)]
    assert "RESULT 20 30" in debugger.resume()
