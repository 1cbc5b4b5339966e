import csv
import functools
import re

import pytest

from harness import ROOT, Debugger, line_of, unpacked

hangs = functools.partial(line_of, "hangs.cu")
DUMPS = sorted(path.name.split(".")[0] for path in (ROOT / "tests/cores").glob("*.core.xz"))
VIEWS = ["list", "threads", "stacks", "source", "disassemble", "triage", "registers"]


def rows(debugger, arguments=""):
    found = debugger.json(f"threads {arguments}")["rows"]
    return [(row["count"], row["status"], row["line"]) for row in found]


def tree(nodes):
    return [(node["function"], node["count"], tree(node["children"])) for node in nodes]


@pytest.mark.parametrize("name", DUMPS)
def test_every_view_of_every_dump_adds_up(dump, name):
    debugger = dump(name)
    before = debugger("cuda kernel block thread")
    reports = {view: debugger.json(view) for view in VIEWS}
    for view in VIEWS:
        assert debugger(f"tile {view}").strip()
    counts = [(row["count"], row["status"]) for row in reports["threads"]["rows"]]
    live = sum(count for count, status in counts if status not in ("exited", "not-resident"))
    # cuda-gdb 12.9 has no `kernel all`.
    kernels = re.findall(r"(?m)^\W+(\d+) .* Active ", debugger("info cuda kernels"))
    listing = "with cuda coalescing off -- info cuda threads kernel"
    stock = "".join(debugger(f"{listing} {kernel}") for kernel in kernels)
    assert live == stock.count(" 0x")
    assert sum(root["count"] for root in reports["stacks"]["roots"]) == live
    for view in ("source", "disassemble"):
        assert (
            sum(row["count"] for row in reports[view]["rows"]) + reports[view]["unplaced"] == live
        )
    listed = sum(row["count"] * sum(row["threads"].values()) for row in reports["list"]["rows"])
    assert listed == sum(count for count, _ in counts)
    assert not any("Cannot" in row["text"] for row in debugger.json("disassemble --all")["rows"])
    assert debugger("cuda kernel block thread") == before


def test_divergent_threads_share_a_row(dump, tmp_path):
    debugger = dump("ring_sum_divergent")
    assert debugger(f"tile threads --csv {tmp_path}/t").splitlines()[2:] == [
        "*    512  active     helper at ring_sum.cu:5  odd threads of tiles 0-7",
        "     512  divergent  work at ring_sum.cu:22   even threads of tiles 0-7",
    ]
    assert [row["count"] for row in csv.DictReader((tmp_path / "t").open())] == ["512", "512"]
    assert len(rows(debugger, "--group-by tile")) == 16
    assert rows(debugger, '--tile 1-2 --thread 0-9 --where "t > 6"') == [
        (4, "active", 5),
        (2, "divergent", 22),
    ]
    assert "grouped by" in debugger.error("tile threads --group-by colour")


@pytest.mark.parametrize("name", ["missing_warps", "missing_warps_lineinfo"])
def test_waiting_threads_stand_on_their_barriers_line(dump, name):
    assert rows(dump(name)) == [
        (64, "active", hangs("LATE_WARP")),
        (320, "barrier", hangs("EARLY_WARPS")),
        (128, "exited", None),
    ]


def test_tiles_that_have_not_begun(dump):
    debugger = dump("grid_barrier")
    assert sum(count for count, *_ in rows(debugger)) == 500 * 64
    assert rows(debugger, "--tile 400-409 --thread 0") == [(10, "not-resident", None)]
    assert debugger.json("list")["rows"][-1]["tiles"] == "132-499"
    assert debugger.json("list --tile 130-140:5")["rows"][-1]["tiles"] == "135 140"


def test_several_kernels(dump):
    debugger = dump("two_kernels")
    assert [root["function"] for root in debugger.json("stacks")["roots"]] == [
        "missing_warps",
        "two_spins",
    ]
    assert sum(count for count, *_ in rows(debugger, "--kernel 1")) == 512
    assert debugger("tile list").count("Kernel") == 2


@pytest.mark.parametrize("name", ["two_spins", "two_spins_lineinfo"])
def test_two_spins_are_two_leaves(dump, name):
    leaves = [("wait_for_input", 512, []), ("wait_for_room", 512, [])]
    assert tree(dump(name).json("stacks")["roots"]) == [("two_spins", 1024, leaves)]


@pytest.mark.parametrize("name", ["values", "values_lineinfo", "values_no_memory"])
def test_stacks_and_pivot(dump, name):
    debugger = dump(name)
    debugger("tile focus --thread 1")
    calls = [("callee", 252, [("innermost", 252, [])])]
    assert tree(debugger.json("stacks")["roots"]) == [("values<float, 9>", 516, calls)]
    assert [line[0] for line in debugger("tile stacks").splitlines()[1:4]] == ["*"] * 3
    pivot = debugger.json("stacks --pivot callee")
    assert (tree(pivot["roots"]), tree(pivot["callers"])) == (
        calls,
        [("values<float, 9>", 252, [])],
    )
    assert "inside nothing" in debugger.error("tile stacks --pivot nothing")


def test_only_lines_with_threads_are_listed_past_the_end_of_a_file(dump, tmp_path):
    (tmp_path / "ring_sum.cu").write_text("one\ntwo\n")
    debugger = dump("ring_sum_divergent")
    debugger(f"set directories {tmp_path}")
    assert [row["line"] for row in debugger.json("source --all")["rows"]] == [1, 2, 5, 20, 22]


def test_source_as_people_save_it(dump, tmp_path):
    debugger = dump("ring_sum_divergent")
    clean = debugger.json("source --all")["rows"], debugger.json("autos")
    marked = {
        row["line"]: (row["count"], row["in_call"])
        for row in clean[0]
        if row["count"] + row["in_call"]
    }
    assert marked == {5: (512, 0), 20: (0, 512), 22: (512, 0)}
    folder = tmp_path / "mes sources é"
    folder.mkdir()
    text = (ROOT / "examples/ring_sum.cu").read_text()
    (folder / "ring_sum.cu").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    debugger("set directories")
    assert "`directory FOLDER`" in " ".join(debugger("tile source").split())
    assert "unavailable" in debugger.json("source")["rows"][0]["text"]
    debugger(f'directory "{folder}"')
    assert (debugger.json("source --all")["rows"], debugger.json("autos")) == clean
    assert [row["line"] for row in debugger.json("source 23")["rows"]] == list(range(15, 32))


def test_registers(dump):
    debugger = dump("ring_sum_divergent")
    debugger("tile focus --thread 1")
    table = debugger.json("registers --thread 1 r0-R3 P0 $UR4 pc")
    assert table["by_debugger"] == [0] * 7
    for name, value in zip(table["expressions"][:6], table["rows"][0]["values"]):
        assert str(value) == debugger.value(name)
    as_float = debugger.json("registers --thread 1-127:2 --type float R3")["rows"]
    assert [row["values"][0] for row in as_float] == debugger.column("--thread 1-127:2 w")
    assert debugger.json("registers --thread 1 --type half2 R3")["rows"][0]["values"] == [
        {"x": 2**-7, "y": 5.50390625}
    ]
    assert "not a register" in debugger.error("tile registers R1 X9")
    assert "up to 32 bits" in debugger.error("tile registers --type double R0")


def test_autos(dump):
    debugger = dump("ring_sum_divergent")
    assert debugger.json("autos")["expressions"] == ["w", "v"]
    debugger("up")
    assert debugger.json("autos")["expressions"] == ["t", "sum"]
    assert "tile registers" in dump("missing_warps_bare").error("tile autos")


def test_flags_are_honoured_by_every_view(dump):
    debugger = dump("ring_sum_divergent")
    assert debugger.json('flag --where "gid % 256 == 1"')["flagged"] == 4
    assert debugger.json("flag 1 --thread 2")["flagged"] == 5
    assert debugger.json("unflag 2")["flagged"] == 4
    assert debugger.column("--tile all --flagged gid") == [1, 130, 513, 769]
    assert debugger.column("--tile flagged --thread 0 gid") == [0, 128, 512, 768]
    assert rows(debugger, "--flagged") == [(3, "active", 5), (1, "divergent", 22)]
    assert debugger.json("stacks --flagged")["roots"][0]["count"] == 4
    assert sum(row["count"] for row in debugger.json("source --flagged")["rows"]) == 4
    assert debugger.json("list")["rows"][0]["flagged"] == 1
    assert debugger.json("focus --flagged")["tile"] == [0, 0, 0]
    assert debugger.json("unflag")["flagged"] == 0


# cuda-gdb itself aborts on a dump that has lost all of its section table.
@pytest.mark.parametrize("fraction", [0.997, 0.999, 0.9999])
def test_a_dump_that_was_cut_short(tmp_path, fraction):
    whole = unpacked("missing_warps").read_bytes()
    (tmp_path / "short.core").write_bytes(whole[: int(len(whole) * fraction)])
    with Debugger() as debugger:
        opened = "Current focus" in debugger(f"target cudacore {tmp_path}/short.core")
        for view in VIEWS:
            assert debugger.json(view) if opened else "no program" in debugger.error(f"tile {view}")


def test_a_wild_pointer_does_not_crash_the_debugger(dump):
    assert all("unavailable" in cell for cell in dump("values").column("*(@global char*)-1"))
