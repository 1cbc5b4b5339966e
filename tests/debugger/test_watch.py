import csv

from harness import Terminal, unpacked

LIVE = range(43)


def test_every_kind_of_variable(dump):
    debugger = dump("values")
    debugger("tile focus 1,2,1")
    expected = {
        "gid": lambda t: 11 * 45 + t,
        "c": lambda t: (t * 9 - 100 + 128) % 256 - 128,
        "u": lambda t: (4000000000 + t * 9000000) % 2**32,
        "ll": lambda t: (t - 20) * 3000000007,
        "ull": lambda t: 2**64 - 1 - t,
        "d": lambda t: (t - 7) / 3,
        "colour": lambda t: [0, 1, 7][t % 3],
        "h": lambda t: t / 4,
        "bf": lambda t: -2 * t,
        "position": lambda t: {"x": t, "y": 2 * t, "z": 3 * t},
        "local": lambda t: [2 * t, 3 * t, 5 * t, 7 * t],
        "particle.spin": lambda t: t % 16 - 8,
        "particle.cell": lambda t: [10, t, 30],
        "origin.energy": lambda t: -0.125,
        "*in_shared": lambda t: t / 2,
        "*in_global": lambda t: 11 * 45 + t - 5,
        "*in_local": lambda t: [2, 3, 5, 7][t & 3] * t,
        "grid[t/5][t%5]": lambda t: t / 2,
        "spill[t]": lambda t: -t,
        "primes[t&3]": lambda t: [2, 3, 5, 7][t & 3],
        "epoch": lambda t: -5000000000,
        "limit": lambda t: 40,
        "threadIdx.z": lambda t: t // 15,
    }
    table = debugger.json(f"watch {', '.join(expected)}")
    assert table["expressions"] == list(expected)
    assert table["by_debugger"] == [0] * len(expected)
    assert table["exited"] == 2
    for t, row in zip(LIVE, table["rows"], strict=True):
        assert row["tile"] == [1, 2, 1]
        assert row["thread"] == [t % 5, t // 5 % 3, t // 15]
        assert row["values"] == [value(t) for value in expected.values()]


def test_what_cannot_be_read_is_never_a_number(dump):
    debugger = dump("values")
    assert debugger.column("--thread 3-5 f") == ["nan", "inf", "-inf"]
    assert debugger.column("--thread 1-2 only_even") == [{"unavailable": "not in scope"}, 200]
    assert debugger.column("--thread 0-1 5/t") == [{"unavailable": "Division by zero"}, 5]
    assert all("unavailable" in cell for cell in debugger.column("*nowhere"))
    assert debugger.column("--thread 0 nowhere") == ["0x0"]
    bare = dump("values_no_memory")
    assert bare.column("--thread 2 t") == [2]
    for expression in ("*in_shared", "*in_global", "local[1]", "grid[0][0]"):
        assert all("unavailable" in cell for cell in bare.column(expression))
    assert dump("ring_sum_divergent").column("--thread 0 sum") == [{"unavailable": "optimized out"}]


def test_frames(dump):
    debugger = dump("values")
    assert debugger.column("--thread 5 mixed") == [36]
    assert debugger.column("--thread 5 ref.cell[1] + scratch[1] + v") == [25]
    assert debugger.column("--thread 4-5 --frame callee depth") == [
        {"unavailable": "not in callee"},
        5,
    ]
    assert debugger.column("--thread 5 --frame values t") == [5]
    assert "inside nothing" in debugger.error("tile watch --frame nothing t")


def test_the_debugger_evaluates_what_is_not_compiled(dump):
    table = dump("values").json("watch --thread 2 threadIdx, sizeof(local), local[0]@2, $lr_none")
    assert table["by_debugger"] == [1] * 4
    assert table["rows"][0]["values"] == [{"x": 2, "y": 0, "z": 0}, 16, [4, 6], "void"]


def test_filter_sort_group_and_summary(dump):
    debugger = dump("values")
    assert debugger.column('--where "t % 20 == 1" --sort -t t') == [41, 21, 1]
    assert debugger.column("--thread 0-4 --sort only_even --reverse t") == [4, 2, 0, 1, 3]
    assert debugger.json("watch --where only_even t")["undecided"] == 23
    assert debugger.column("--tile 11 --tile 0,0,0 --thread 1 gid") == [1, 496]
    groups = debugger.json("watch --group colour t")["groups"]
    assert [(group["value"], group["count"]) for group in groups] == [(0, 15), (1, 14), (7, 14)]
    report = debugger.json("watch --tile all --summary f, only_even")
    assert "rows" not in report
    common = {"count": 516, "nan": 0, "inf": 0, "unavailable": 0}
    assert report["summary"] == [
        {**common, "expression": "f", "nan": 12, "inf": 24, "min": -1, "max": 3.20000005},
        {**common, "expression": "only_even", "unavailable": 276, "min": 0, "max": 3800},
    ]


def test_text_folds_regular_rows(dump):
    debugger = dump("ring_sum_divergent")
    assert debugger("tile watch --tile 1 gid, a, iters").splitlines() == [
        "128 threads in tile 1",
        "thread            gid                 a  iters",
        "0-127   128..255 (+1)  64..127.5 (+0.5)      8",
    ]
    assert "1-127:2  0x1" in debugger("tile watch --format x t&1")
    assert len(debugger("tile watch --all gid").splitlines()) == 130


def test_csv(dump, tmp_path):
    debugger, path = dump("values"), tmp_path / "é table.csv"
    debugger(f'tile watch --csv "{path}" --thread 1-2 -t, only_even, position')
    assert list(csv.reader(path.open(newline=""))) == [
        ["tile", "thread", "'-t", "only_even", "position"],
        ["8", "1", "-1", "<not in scope>", "{x = 1, y = 2, z = 3}"],
        ["8", "2", "-2", "200", "{x = 2, y = 4, z = 6}"],
    ]
    before = path.read_bytes()
    debugger.error(f'tile watch --csv "{path}" nonsense')
    assert "Cannot write" in debugger.error(f"tile watch --csv {tmp_path}/no/such.csv t")
    assert path.read_bytes() == before


def test_a_view_leaves_no_trace(dump):
    debugger = dump("values")
    for command in ("tile focus 2 --thread 7", "up", "print 99", "list 50,50"):
        debugger(command)
    probes = ["cuda block thread", "info frame", "output $", "show may-call-functions"]
    before = [debugger(probe) for probe in probes]
    debugger("tile watch --tile all t, sizeof(t)")
    for bad, reason in {
        "nonsense": 'No symbol "nonsense"',
        "t +": "syntax error",
        "t = 1": "would change the program",
        "(" * 20000 + "t" + ")" * 20000: "at most 64",
        "--tile 0-99999999999 t": "outside the grid",
        "--where position t": "neither true nor false",
        "--format q t": "not a format",
        "": "nothing to watch",
    }.items():
        assert reason in debugger.error(f"tile watch {bad}")
    assert debugger("list").startswith("51\t")
    assert [debugger(probe) for probe in probes] == before


def test_displays(dump):
    debugger = dump("values")
    assert debugger("tile display --thread 1 t").startswith("1: 1 thread in tile (0,1,1)")
    debugger.error("tile display nonsense")
    assert debugger.json("display gid")["display"] == 2
    debugger("tile undisplay 1")
    assert [each["display"] for each in debugger.json("display")["displays"]] == [2]
    assert "no tile display 1" in debugger.error("tile undisplay 1")
    debugger("tile undisplay")
    assert "no tile displays" in debugger("tile display")


def test_a_table_fits_the_terminal(tmp_path):
    opening = f"target cudacore {unpacked('values')}"
    with Terminal(tmp_path, opening, columns=60, rows=16) as terminal:
        lines = terminal.enter("tile watch t, particle").splitlines()
        assert lines[0] == "(cuda-gdb) tile watch t, particle"
        assert max(map(len, lines)) < 60
        assert "… 33 more rows (--all shows them)" in lines
        assert "\x1b[1mthread" in terminal.screen(colour=True)
