import csv
import math
import re

import numpy
import pytest
from PIL import Image

from harness import Terminal, load_unrecognised, open_dump, unpacked

COUNTS = numpy.arange(32).reshape(4, 8)
FIELD = numpy.subtract.outer(range(64), range(64))
PANEL = [{13: "nan", 14: "inf"}.get(i, i / 4) for i in range(96)]
NOT_IN_DUMP = {"unavailable": "not in the dump"}


@pytest.fixture(scope="module")
def data():
    with open_dump("data") as debugger:
        yield debugger


def values(debugger, arguments):
    report = debugger.json(f"array {arguments}")
    assert list(numpy.array(report["values"], dtype=object).shape) == report["shape"]
    return report["values"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("counts", COUNTS),
        ("counts[2]", COUNTS[2]),
        ("&counts", COUNTS),
        ("--tile 1 counts", COUNTS + 100),
        ("--tile all counts", [COUNTS, COUNTS + 100]),
        ("--thread all counts", COUNTS),
        ("--shape 2x2x8 counts", COUNTS.reshape(2, 2, 8)),
        ("--shape 2x* counts", COUNTS.reshape(2, 16)),
        ("--slice 1-2 counts", COUNTS[1:3]),
        ("--slice *,3 counts", COUNTS[:, 3:4]),
        ("--shape 64x64 field", FIELD),
        ("--tile all --shape 64x64 field", FIELD),
        ("field --shape 64x64 --slice 60-63,1-63:2", FIELD[60:, 1::2]),
        ("--shape 1000000x64 --slice 5 field", FIELD[5:6]),
        ("field[64]@3", [1, 0, -1]),
        ("history", numpy.arange(6) / 8),
        ("--tile 1 --thread 7 history", 7 + numpy.arange(6) / 8),
        ('--where "t > 29" history', numpy.add.outer([30, 31], numpy.arange(6) / 8)),
        ("--type half raw_halves", numpy.arange(32) / 2),
        ('--type "unsigned short" counts', COUNTS.astype("<i4").view("<u2")),
        ("--type i64 counts", COUNTS.astype("<i4").view("<i8")),
        ("--type i4 --slice 1,0-1 counts", [[-8, 0]]),
        ("--type e2m1 nibbles", [1.5, -6]),
        ("--type e2m1 --slice 1 nibbles", [-6]),
        ("--type e4m3 tiny_quad", [1, 2, -0.5, 448]),
        ("--type half2 --thread 5 packed", [{"x": 5, "y": -0.5}]),
    ],
)
def test_values(data, arguments, expected):
    assert values(data, arguments) == numpy.array(expected).tolist()


def test_extern_shared_has_the_size_of_its_launch(data):
    assert values(data, "panel") == PANEL
    assert values(data, "--shape *x12 panel") == [PANEL[i : i + 12] for i in range(0, 96, 12)]
    assert not data.json("array panel")["may_be_padded"]


def test_one_address_in_each_space(data):
    arguments = "--shape 2 --type int 0x404"
    assert values(data, f"--space shared {arguments}") == [1, 2]
    assert values(data, f"--space global {arguments}") == [NOT_IN_DUMP] * 2
    assert all("unavailable" in each for each in values(data, f"--space local {arguments}"))
    assert "--space shared or --space local" in data.error(f"tile array {arguments}")
    assert values(data, "--shape 2 (@shared int *)0x404") == [1, 2]
    local, field = (data.column(f"--thread 0 {each}")[0] for each in ["&history", "field"])
    assert values(data, f"--space local --shape 2 --type f64 {local}") == [0, 0.125]
    assert values(data, f"--shape 2 --type f32 {field}") == [0, -1]


def test_generic_pointers_and_frames(dump):
    debugger = dump("values")
    debugger("tile focus 0 --thread 4")
    for name, space, expected in [
        ("--shape 2 in_shared", "shared", [2, 2.5]),
        ("--shape 4 in_local", "local", [8, 12, 20, 28]),
        ("--shape 2 in_global", "global", [-1, 0]),
        ("primes", "constant", [2, 3, 5, 7, 11, 13, 17, 19]),
        ("--thread 3 --frame callee scratch", "local", [3, -3]),
    ]:
        report = debugger.json(f"array {name}")
        assert (report["sources"][0]["space"], report["values"]) == (space, expected)
    assert "past the shared allocation" in debugger.error("tile array --shape 500 in_shared")
    assert "past the shared allocation" in debugger.error("tile array --shape 1 in_shared+5000")
    assert "null pointer" in debugger.error("tile array --shape 2 nowhere")
    assert values(debugger, "--thread 0-1 scratch") == [
        [{"unavailable": "not in scope"}] * 2,
        [1, -1],
    ]
    assert values(debugger, "--type Particle --shape 1 &particle")[0]["cell"] == [10, 4, 30]
    assert "numbers of one type" in debugger.error("tile array --npy /dev/null particle")
    assert debugger.json("focus")["thread"] == [4, 0, 0]


def test_optimised_code_by_address(dump):
    debugger = dump("values_lineinfo")
    assert "-G" in debugger.error("tile array local")
    assert values(debugger, "--space shared --type f32 --shape 3 0x400") == [0, 0.5, 1]


def test_missing_memory_is_never_zero(data, dump, tmp_path):
    debugger = dump("values_no_memory")
    for arguments in ["grid[0]", "--slice 0-4 primes", "--shape 5 in_shared", "--shape 5 out"]:
        assert values(debugger, arguments) == [NOT_IN_DUMP] * 5
    assert "may be padding" in debugger("tile array spill")
    # The dump holds the 2 MiB page in which `field` lies, and nothing after it.
    edge = (
        f"--shape 8 field+{(2**21 - int(data.column('--thread 0 field')[0], 16) % 2**21) // 4 - 3}"
    )
    assert values(data, edge) == [0] * 3 + [NOT_IN_DUMP] * 5
    assert data(f"tile array {edge}").split()[-8:] == list("000?????")
    assert "cannot mark" in data.error(f"tile array {edge} --png {tmp_path}/a --npy {tmp_path}/b")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "no array to show"),
        ("counts, panel", "one expression"),
        ("nothing", 'No symbol "nothing"'),
        ("counts[t++]", "would change the program"),
        ("field", "extent is unknown"),
        ("--shape *x4 field", "is unknown"),
        ("--shape 97 panel", "past the shared allocation"),
        ("--shape 1000 --slice 0 panel", "past the shared allocation"),
        ("--shape 1000 &counts", "past the shared allocation"),
        ("--shape 5x8 counts", 'past "counts"'),
        ("--type f64 packed", 'past "packed"'),
        ("--shape 0x4 counts", "not a shape"),
        ("--shape 4x counts", "not a shape"),
        ("--shape -4 counts", "not a shape"),
        ("--shape *x* counts", "not a shape"),
        ("--shape 1x1x1x1x1x1x1 counts", "at most 6 axes"),
        ("--shape 99999999999999999999x9 field", "beyond any memory"),
        ("--shape 2 --type int -1", "beyond any memory"),
        ("--shape 8192x8192 field", "limits are 16777216 elements"),
        ("--shape 2048x1024 --all field", "at most 1048576"),
        ("--slice 4 counts", "Choose from 0-3"),
        ("--slice 3-1 counts", "not a range"),
        ("--slice flagged counts", "not a range"),
        ("--slice 0,0,0 counts", "more ranges"),
        ("--type i84 counts", "not a type"),
        ("--type t counts", "not a type"),
        ("--type void counts", "cannot be shown"),
        ("--shape 2 --space shared 0x400", "without a type"),
        ("--space texture counts", "not a memory space"),
        ("--space local counts", "in shared memory, not in local"),
        ("--shape 2 --space shared field", "in global memory, not in shared"),
        ('--where "t > 99" counts', "no chosen thread"),
        ("--tile 9 counts", "outside the grid"),
        ("--png /no/such/folder/a.png counts", "Cannot write"),
    ],
)
def test_refusals(data, arguments, cause):
    assert cause in data.error(f"tile array {arguments}")


def test_text(data):
    assert data("tile array --shape 8x12 --slice 0-1,1-3 panel").splitlines() == [
        "panel: 2x3 of 8x12 float in shared memory at 0x4c0, tile 0",
        "min 0.25, max 3.75; 1 nan, at [1][1]; 1 inf, at [1][2]",
        "       1    2    3",
        "[0] 0.25  0.5 0.75",
        "[1]  nan  inf 3.75",
    ]
    assert data("tile array --format x --slice 1-2 raw_halves").split()[-2:] == ["0x3800", "0x3c00"]
    assert data("tile array --thread 1-2 --slice 0 history").splitlines()[-1] == "thread 2 2"


def test_text_says_what_it_left_out(data):
    lines = data("with width 40 -- tile array --shape 200x16 field").splitlines()
    assert max(map(len, lines)) < 40
    rows = [line.split() for line in lines if line.lstrip().startswith("[")]
    assert lines[-2] == f"… {200 - len(rows)} more rows (--all shows them)"
    assert lines[-1] == f"… {17 - len(rows[0])} more columns (--all shows them)"
    lines = data("with width 40 -- tile array --all --shape 200x16 field").splitlines()
    assert [len(line.split()) for line in lines[3:]] == [17] * 200
    assert "rounded to" in data("with width 60 -- tile array --type f32 counts")


def test_npy(data, tmp_path):
    def saved(arguments):
        data(f"tile array --npy {tmp_path}/a.npy {arguments}")
        return numpy.load(tmp_path / "a.npy")

    for arguments, expected in [
        ("--tile all counts", numpy.array([COUNTS, COUNTS + 100], "i4")),
        ("panel", numpy.array([float(each) for each in PANEL], "f4")),
        ("--type half2 raw_halves", (numpy.arange(32) / 2).astype("f2").reshape(16, 2)),
        ("tiny_quad", numpy.array([[1, 2, -0.5, 448]], "f4")),
        ("--type i4 nibbles", numpy.array([3, -1], "i1")),
    ]:
        numpy.testing.assert_array_equal(saved(arguments), expected, strict=True)


def test_png_and_csv(data, tmp_path):
    output = data(f"tile array --shape 8x12 --png {tmp_path}/a.png --csv {tmp_path}/a.csv panel")
    assert f"Wrote {tmp_path}/a.png and {tmp_path}/a.csv." in output
    picture = Image.open(tmp_path / "a.png")
    scale = picture.width // 12
    assert picture.size == (12 * scale, 8 * scale)
    colours = [picture.getpixel((i % 12 * scale, i // 12 * scale)) for i in range(96)]
    assert colours[13:15] == [(255, 0, 0), (255, 0, 255)]
    brightness = [picture.convert("L").getpixel((0, row * scale)) for row in range(8)]
    assert brightness == sorted(set(brightness))
    with open(tmp_path / "a.csv", newline="") as file:
        rows = list(csv.reader(file))
    assert [len(row) for row in rows] == [12] * 8
    assert math.isnan(float(rows[1][1])) and float(rows[7][11]) == 23.75


def test_colour_terminal(tmp_path):
    with Terminal(tmp_path, f"target cudacore {unpacked('data')}", columns=80, rows=24) as terminal:
        terminal.enter("tile array --shape 8x12 panel")
        screen = terminal.screen(colour=True)
        assert re.search(r"48;5;196m +nan", screen) and re.search(r"48;5;201m +inf", screen)
        assert len(set(re.findall(r"48;5;(\d+)", screen))) > 10
        # The command is still in sight, and the pager has not asked.
        screen = terminal.enter("tile array --shape 32x32 --type e4m3 field")
        assert screen.startswith("(cuda-gdb) tile array") and "All of it" in screen


def test_no_color(tmp_path):
    opening = f"target cudacore {unpacked('data')}"
    with Terminal(tmp_path, opening, environment=["NO_COLOR=1"]) as terminal:
        assert "more rows" in terminal.enter("tile array --shape 64x64 field")
        assert "\033" not in terminal.screen(colour=True)


def test_without_bulk_reads(dump):
    """Every read goes through the debugger's evaluator."""
    debugger = load_unrecognised(dump("data", load=False))
    assert values(debugger, "--tile 1 counts") == (COUNTS + 100).tolist()
    assert values(debugger, "--shape 64x64 field") == FIELD.tolist()
    assert values(debugger, "--shape 96 panel") == PANEL
    assert values(debugger, "--thread 2 --slice 1 history") == [2.125]
    assert "is unknown" in debugger.error("tile array panel")
    assert "past the shared allocation" in debugger.error("tile array --shape 500 panel")
