"""Flags hold in the later launches of their kernel, and in no other kernel."""

import json

import pytest

from harness import at

FILL, CLEAR = at("relaunches.cu", "FILL"), at("relaunches.cu", "CLEAR")


@pytest.mark.parametrize(
    "commands, expected",
    [
        (["flag 1 --thread 2-4", "unflag 1 --thread 3"], [102, 104]),
        (['flag --where "threadIdx.x == 5 && blockIdx.x == 0"'], [5]),
        (["flag 2 --thread 0-7"], range(200, 208)),
        (["flag 2"], range(200, 212)),
        (["flag --others 0-2"], range(300, 312)),
        (["flag --in-kernel fill 3 --thread 10"], [310]),
    ],
)
def test_flags_outlast_their_launch(load, tmp_path, commands, expected):
    debugger, path = load("relaunches.cu"), tmp_path / "trace"
    debugger(f"tile break {FILL} --tile 0 --thread 0")
    debugger.run()
    for command in commands:
        debugger(f"tile {command}")
    debugger.delete_breakpoints()
    debugger(f"tile break {CLEAR} --tile 0 --thread 0")
    debugger.resume()
    assert not any(row["flagged"] for row in debugger.json("threads")["rows"])
    debugger.delete_breakpoints()
    debugger(f'tile trace --jsonl {path} --flagged {FILL} "%d", gid')
    debugger.resume()
    traced = [json.loads(line)["values"][0] for line in path.read_text().splitlines()]
    assert sorted(traced) == list(expected)
