"""What the views show is the same on every target, and under every debugger."""

import functools

from harness import at, line_of

portable = functools.partial(at, "portable.cu")
ring = functools.partial(at, "ring_sum.cu")


def table(debugger, arguments):
    return [row["values"] for row in debugger.json(f"watch {arguments}")["rows"]]


def test_values_in_every_space(start):
    debugger = start("portable.cu", portable("MIXED_START"), "mixed")
    for tile in range(4):
        assert debugger.json(f"run-to --tile {tile} {portable('MIXED_READY')}")["arrived"] == 40
    focus = debugger.json("focus 1,0,1 --thread 2,1,1")
    assert (focus["tile"], focus["thread"], focus["function"]) == ([1, 0, 1], [2, 1, 1], "mixed")
    assert (debugger.value("t"), debugger.value("board[5][2]")) == ("27", "327")

    columns = "small, large, trio, narrow, particle, board[t / 5][t % 5], spare[t], weights[t % 4]"
    assert table(debugger, f"--tile all {columns}, offset, threadIdx.y + blockIdx.z") == [
        [
            (250 + t) % 256,
            (t << 40) - tile,
            [t, -t, tile],
            t / 4,
            {"position": {"x": t, "y": tile, "z": 0.5}, "charge": -t, "is_alive": t % 2 == 0},
            100 * tile + t,
            t + 0.5,
            10 ** (t % 4),
            7,
            t // 5 % 4 + tile // 2,
        ]
        for tile in range(4)
        for t in range(40)
    ]
    assert debugger.column('--where "t % 16 == 3" --sort t --reverse t') == [35, 19, 3]
    summary = debugger.json("watch --tile all --summary tile")["summary"][0]
    assert (summary["count"], summary["min"], summary["max"]) == (160, 0, 3)
    array = debugger.json("array --tile 2 board")
    assert array["values"] == [[200 + 5 * row + column for column in range(5)] for row in range(8)]
    assert debugger.json("array --shape 40 spare")["values"] == [t + 0.5 for t in range(40)]
    assert "shared" in debugger.error("tile array --shape 4000 spare")
    assert "t" in debugger.json("autos")["expressions"]
    in_scope = debugger.json("locals --thread 3")
    cells = dict(zip(in_scope["expressions"], in_scope["rows"][0]["values"]))
    assert (cells["small"], cells["trio"]) == (253, [3, -3, 3]) and "out" in cells
    assert "No symbol" in debugger.error("tile watch nonesuch")
    assert debugger.json("focus") == focus and debugger.value("t") == "27"

    debugger(f"tile run-to {portable('SCALED')}")
    totals = [300 + (7 - t // 5) * 5 + t % 5 + 10 ** (t % 4) + 7 for t in range(40)]
    assert table(debugger, "value, product, t") == [[v, 4 * v, t] for t, v in enumerate(totals)]
    expected = sum(
        (total + 100 * (tile - 3)) * (tile + 1) + (250 + t) % 256 - (tile > 0) + 39 - t + t // 4
        for tile in range(4)
        for t, total in enumerate(totals)
    )
    assert f"RESULT no error, sum {expected}" in debugger.resume()


def test_the_primitives_of_a_warp(start):
    debugger = start("portable.cu", portable("LANES_START"), "lanes")
    debugger(f"tile run-to {portable('LANES_DONE')}")

    def lanes(t, holds):
        return sum(1 << lane for lane in range(32) if holds(t // 32 * 32 + lane))

    assert table(debugger, "down, up, across, picked, thirds, alike, least, count") == [
        [
            t + 3 if t % 8 < 5 else t,
            t - 2 if t % 16 >= 2 else t,
            (t ^ 5) / 2,
            (t // 4 * 4 + 2) << 33,
            lanes(t, lambda other: other % 3 == 0),
            lanes(t, lambda other, t=t: other // 5 == t // 5),
            20 - (t | 31),
            16,
        ]
        for t in range(64)
    ]


def test_the_grid_as_a_whole(start):
    debugger = start("ring_sum.cu", ring("START"), "3 70")
    debugger(f"tile run-to --tile 0 {ring('LOOP')}")
    debugger(f"tile run-to --tile 2 {ring('LOOP')}")
    debugger(f"tile run-to --tile 1 {ring('HELPER')}")
    helper, loop = line_of("ring_sum.cu", "HELPER"), line_of("ring_sum.cu", "LOOP")

    rows = debugger.json("threads")["rows"]
    places = {(row["function"], row["line"]): row["count"] for row in rows}
    assert sum(row["count"] for row in rows) == 210
    assert (places["work", loop], places["helper", helper]) == (140, 35)
    [root] = debugger.json("stacks")["roots"]
    assert (root["function"], root["count"]) == ("work", 210)
    assert [(each["function"], each["count"]) for each in root["children"]] == [("helper", 35)]
    assert "140" in next(each for each in debugger("tile source").splitlines() if "sum +=" in each)
    assert "35" in debugger("tile disassemble --tile 1")
    assert len(set(debugger.column("--tile 0 $pc"))) == 1
    assert len(debugger.json("registers --tile 0 pc")["rows"]) == 70
    assert "3 tiles of 70 threads" in debugger("tile list")
    assert debugger.json("triage")["findings"] == []

    debugger('tile flag --tile all --where "gid % 100 == 1"')
    assert debugger.column("--tile all --flagged gid") == [1, 101, 201]
    debugger("tile unflag 1")
    assert debugger.column("--tile all --flagged gid") == [1, 201]
    assert debugger.json('focus --where "gid == 150"')["thread"] == [10, 0, 0]
    assert debugger.json("focus prev")["tile"] == [1, 0, 0]
    assert debugger.json("focus back")["tile"] == [2, 0, 0]
    assert "outside" in debugger.error("tile focus 3")

    assert debugger.json("assert --tile all gid == 70 * blockIdx.x + t")["passed"]
    assert "69" in debugger.error("tile assert t < 69")
    assert "148" in debugger("tile apply --thread 8 p gid")
    assert "bad=0" in debugger.resume()
