"""Goes through the main commands in any kernel, knowing nothing of its source."""

import math

_SCALARS = """
result, block = [], None
try:
    block = gdb.selected_frame().block()
except RuntimeError:
    pass
kinds = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_FLT, gdb.TYPE_CODE_BOOL)
while block and not block.is_static:
    result += [
        each.name for each in block
        if (each.is_variable or each.is_argument) and each.name.isidentifier()
        and each.type.strip_typedefs().code in kinds
    ]
    block = None if block.function else block.superblock
"""

_PRINT = """
result = []
for text in {!r}:
    try:
        value = gdb.parse_and_eval(text)
        is_float = value.type.strip_typedefs().code == gdb.TYPE_CODE_FLT
        result.append(float(value) if is_float else int(value))
    except gdb.error:
        result.append(None)
"""


def same(cell, printed):
    if isinstance(cell, dict) or printed is None:
        return isinstance(cell, dict) and printed is None
    if isinstance(printed, float):
        return repr(float(cell)) == repr(printed) or math.isclose(
            float(cell), printed, rel_tol=1e-6
        )
    return cell == printed


def compare_with_print(debugger, selectors):
    expressions = debugger.python(_SCALARS)[:10] + ["threadIdx.x + 3 * blockIdx.x", "$R2"]
    frame = debugger.json("focus")
    rows = debugger.json(f"watch {selectors} {', '.join(expressions)}")["rows"]
    compared = 0
    for row in rows[:: len(rows) // 4 + 1] + rows[-1:]:
        focus = debugger.json(f"focus {selectors} --thread {','.join(map(str, row['thread']))}")
        if (focus["function"], focus["line"]) != (frame["function"], frame["line"]):
            continue
        printed = debugger.python(_PRINT.format(expressions))
        assert all(map(same, row["values"], printed)), (expressions, row, printed)
        compared += len(printed)
    assert compared
    return compared


def tour(debugger, seconds_frozen=None):
    """Begins at a stop in a kernel, and returns what the program prints on its way to the end."""
    debugger("delete")
    kernel = debugger.json("focus")["kernel"]
    rows = debugger.json(f"watch --kernel {kernel} --tile all --thread 0 1")["rows"]
    first, second = (
        f"--kernel {kernel} --tile {','.join(map(str, rows[index]['tile']))}" for index in (0, -1)
    )
    has_lines = debugger.json(f"focus {first}")["line"]
    for _ in range(3 if has_lines else 0):
        assert debugger.json("next")["outcome"] in ("reached", "partial")
    here = int(debugger.value("(long)$pc"))
    goal = f"*{here if has_lines else here + 0x40}"
    if not has_lines:
        assert debugger.json(f"run-to {goal}")["outcome"] == "reached"
    compared = compare_with_print(debugger, first)

    live = sum(r["count"] for r in debugger.json("threads")["rows"] if r["function"])
    assert sum(root["count"] for root in debugger.json("stacks")["roots"]) == live
    assert debugger.json(f"run-to {second} {goal}")["outcome"] in ("reached", "partial")
    assert not [each for each in debugger.json("triage")["findings"] if each["kind"] == "fault"]

    # A warp that parks in a gate uses the registers that hold no variable.
    debugger(f"tile focus {second}")
    state = f"watch {second} $pc, {', '.join(debugger.python(_SCALARS)[:4] or ['$R0', '$R2'])}"
    before = debugger.json(state)["rows"]
    debugger(f"tile freeze {second}")
    if seconds_frozen:
        debugger.interrupted("continue", seconds_frozen)
    else:
        assert "frozen" in debugger("continue")
    assert debugger.json(state)["rows"] == before
    debugger("tile thaw all")
    print(f"TOUR compared {compared} cells; lines: {bool(has_lines)}")
    return debugger("continue")
