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
    assert debugger.column("--thread 0 result") == [{"unavailable": "optimized out"}]


def test_a_sum_after_its_loop_is_found_where_print_has_lost_it(dump):
    assert dump("ring_sum_divergent").column("--thread 0 sum") == [sum(range(512, 520)) / 2]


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


def test_the_debugger_reads_what_the_target_cannot(dump):
    table = dump("values").json(
        'watch --thread 2 threadIdx, $lr_none, (t - 6 - $_strlen("abc")) >> 1'
    )
    assert table["by_debugger"] == [1] * 3
    assert table["rows"][0]["values"] == [{"x": 2, "y": 0, "z": 0}, "void", -4]


def check_cells(debugger, thread, expected):
    table = debugger.json(f"watch --thread {thread} -- {', '.join(expected)}")
    assert dict(zip(expected, table["rows"][0]["values"], strict=True)) == expected
    assert table["by_debugger"] == [0] * len(expected)


def test_a_table_computes_as_the_kernel_does(dump):
    debugger = dump("values")
    expected = {
        "(t - 4) >> 1": -2,
        "particle.kind - 4": -3,
        "(t == 1 ? 1 : 2.5) / 2": 0.5,
        "colour - 2": -1,
        "(t > 0) & true": 1,
        "(bool)0.5": True,
        "1 / -(d - d)": "-inf",
        "(char)(t * -1000)": 24,
        "'\\n' + 0b11 + 0x1p2": 17,
        "Colour::BLUE + warpSize": 39,
        "(t ? origin : particle).cell[1]": 20,
        "local[0]@2": [2, 3],
        "in_shared == &grid[0][t]": True,
        "in_global == &grid[0][t]": False,
        "in_local - local": 1,
    }
    check_cells(debugger, 1, expected)
    # What C++ leaves open is as on a GPU.
    expected = {
        "t << 40": 0,
        "-t >> 40": -1,
        "(int)f": 2**31 - 1,
        "(unsigned)-f": 0,
        "(short)(t * 1e4f)": 40000 - 2**16,
        "(int)(f - f)": 0,
        "(long)(f - f)": -(2**63),
    }
    check_cells(debugger, 4, expected)


def test_a_variable_that_the_debugger_misreads_is_right_in_any_expression(dump):
    debugger = dump("values")
    true = [(t - 20) * 3000000007 for t in LIVE]
    assert debugger.column("ll + 0*sizeof(t)") == [each % 2**64 for each in true]
    assert debugger.column("ll + 0*sizeof(t) == ll") == [True] * 43
    assert debugger.column('ll + 0*$_strlen("a")') == true
    assert debugger.column("--frame values 'll'") == true
    assert debugger.column("--thread 5 values::ll + mixed") == [true[5] + 36]
    assert debugger.column("--thread 5 $_as_string(ll)") == [
        {"unavailable": "the debugger would misread it"}
    ]


def test_a_misplaced_variable_is_right_by_every_route(dump):
    debugger = dump("stale")
    routes = ["row + 0*sizeof(row)", "abs(row)", "'row'", "tally::row", 'row + $_strlen("")']
    table = debugger.json(f"watch --frame tally --thread 9 {', '.join(routes)}, $_as_string(row)")
    assert table["rows"][0]["values"] == [54] * 5 + [
        {"unavailable": "the debugger would misread it"}
    ]
    assert debugger.json("array --frame tally row")["values"] == [54]
    assert debugger.json("assert row == 54")["passed"]


def test_casts_to_pointers_and_sizeof(dump):
    expected = {
        "*(int *)in_shared": 0x3F800000,
        "((unsigned *)grid)[t]": 0x3F800000,
        "((float (*)[3])grid)[1][t]": 2.5,
        "((const Particle *)&particle)->spin": -6,
        "reinterpret_cast<unsigned &>(position.x)": 0x40000000,
        "*(half *)&h": 0.5,
        "(char *)(out + 1) - (char *)out": 4,
        "static_cast<float>(t) / 8 + float(t) / 4": 0.75,
        "(uint8_t)-t": 254,
        "sizeof(Particle) + sizeof local + sizeof(long long)": 56,
        "sizeof(*nowhere)": 4,
    }
    check_cells(dump("values"), 2, expected)


def test_functions(dump):
    debugger = dump("values")
    assert debugger.column("--where isnan(f) t") == [3]
    assert debugger.column("--where isinf(f) t") == [4, 5]
    assert debugger.json("assert std::isfinite(h) && !__hisnan(bf)")["passed"]
    expected = {
        "abs(bf)": 6,
        "fabsf(-h)": 0.75,
        "min(-t, 7u)": 7,
        "max(f, 2)": 2,
        "sqrtf(t * 3)": 3,
        "isinf((half)(t * 30000))": True,
        "h + (half)2048": 2048,
        "h + 2048": 2048.75,
        "h.__x": 0x3A00,
        "__float_as_int(t) + __popc(t)": 0x40400002,
        "f < INFINITY": False,
    }
    check_cells(debugger, 3, expected)
    for bad, reason in {
        "callee(1)": "callee cannot be called",
        "min(t)": "There is no min(int)",
        "isnan(position)": "There is no isnan(float3)",
        "f % 2": "% does not apply to float and int",
        "position.w": "no member named w",
    }.items():
        assert reason in debugger.error(f"tile watch {bad}")


def test_a_condition_that_cannot_be_evaluated_is_no_match(dump):
    debugger = dump("values")
    table = debugger.json("watch --thread 0-2 --where 2/t t")
    assert [row["values"] for row in table["rows"]] == [[1], [2]]
    assert (table["undecided"], table["undecided_reason"]) == (1, "Division by zero")
    for command in ("watch t", "array local", "flag", "threads", "focus", "apply output t"):
        name, _, operand = command.partition(" ")
        output = " ".join(debugger(f"tile {name} --tile 0 --where 2/t {operand}").split())
        assert 'left out because "2/t" cannot be evaluated: Division by zero' in output, command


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
