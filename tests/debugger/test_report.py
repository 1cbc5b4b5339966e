"""`tile report`: what it gathers, and where it writes it."""

import csv
import json
import re
import subprocess

import pytest

from harness import CUDA_GDB, Debugger, at, emulated, init_line, open_dump, report_in, unpacked


@pytest.fixture(scope="module")
def ring():
    with open_dump("ring_sum_divergent") as debugger:
        yield debugger


@pytest.fixture(scope="module")
def data():
    with open_dump("data") as debugger:
        yield debugger


def test_each_part_is_what_its_own_command_gives(dump):
    debugger = dump("two_kernels")
    focus = debugger.json("focus")
    report = debugger.json("report")
    assert (report["format"], report["scope"], report["left_out"]) == (1, "rank", [])
    assert report["findings"] == debugger.json("triage")["findings"]
    assert report["roots"] == debugger.json("stacks")["roots"]
    for view in ("list", "threads", "source --all"):
        assert report[view.split()[0]]["rows"] == debugger.json(view)["rows"]
    assert report["tables"][0]["rows"] == debugger.json("watch flag")["rows"]
    assert [(each["name"], each["grid"]) for each in report["kernels"]] == [
        ("two_spins", [3, 1, 1]),
        ("missing_warps", [2, 1, 1]),
    ]
    assert [(each["symbol"], each["device"], each["grid_id"]) for each in report["kernels"]] == [
        ("_Z9two_spinsPi", 0, 1),
        ("_Z13missing_warpsPi", 0, 2),
    ]
    assert debugger.json("focus") == focus


def test_tables_are_the_expressions_and_displays_or_else_the_autos(ring):
    (autos,) = ring.json("report")["tables"]
    assert (autos["title"], autos["expressions"]) == ("Autos", ["w", "v"])
    ring("tile display --tile 2 --thread 0-3 --group t%2 gid")
    ring("tile display --tile all --summary t")
    named, grouped, summary = ring.json("report --tile 4-5 t, t + 1")["tables"]
    ring("tile undisplay")
    assert named["rows"] == ring.json("watch --tile 4-5 t, t + 1")["rows"]
    assert [row["values"] for row in grouped["rows"]] == [[256 + t, t % 2] for t in range(4)]
    assert "rows" not in summary and summary["summary"][0]["max"] == 127


def test_selectors_narrow_it_and_are_recorded(ring):
    report = ring.json('report --where "gid >= 1000" gid')
    assert report["selectors"] == "--where gid >= 1000"
    assert [row["values"] for row in report["tables"][0]["rows"]] == [
        [n] for n in range(1000, 1024)
    ]
    nobody = ring.json('report --where "gid < 0"')
    assert nobody["tables"] == [] and "No live thread" in nobody["left_out"][0]


def test_arrays_become_heat_maps(data):
    report = data.json("report --shape 64x64 t + 1, panel[t], counts, field")
    arrays = {array["expression"]: array for array in report["arrays"]}
    assert report["tables"][0]["expressions"] == ["t + 1", "panel[t]"]
    assert set(arrays) == {"counts", "field", "panel"}
    assert arrays["field"]["values"] == data.json("array --shape 64x64 field")["values"]
    (halves,) = data.json("report --type half raw_halves")["arrays"]
    assert halves["values"][:3] == [0, 0.5, 1]


def test_without_debug_info_it_says_what_is_missing(dump):
    report = dump("missing_warps_bare").json("report")
    assert report["findings"] and report["tables"] == []
    assert "Autos: This code has no line information" in report["left_out"][0]


def test_a_page_keeps_to_its_size_and_says_what_it_left_out(ring, tmp_path):
    page = tmp_path / "a page é.html"
    wide = ", ".join(f"*(float (*)[64])&s[{n}] " for n in range(8))
    ring(f"tile display --tile all {wide}")
    for n in range(5):
        ring(f"tile display --tile all gid + {n}, {wide}")
    assert "Wrote" in ring(f'tile report --html "{page}"')
    ring("tile undisplay")
    report = report_in(page)
    assert 1e6 < page.stat().st_size < 5e6
    for table, sentence in zip(report["tables"], report["left_out"]):
        assert sentence.endswith(f"the last {1024 - len(table['rows'])} of 1024.")
    assert report["cut"] == {"tables": sum(1024 - len(each["rows"]) for each in report["tables"])}
    assert report["tables"][1]["whole"]["summary"][0]["max"] == 1023


def test_a_large_array_is_shrunk_to_means(data, tmp_path):
    page = tmp_path / "page.html"
    data(f"tile report --html {page} --type u8 --shape 1000x1000 field")
    report = report_in(page)
    (array,) = report["arrays"]
    side = array["patch"]
    assert side > 1 and array["shape"] == [-(-1000 // side)] * 2
    assert "each cell is the mean" in report["left_out"][0]
    corner = data.json(f"array --type u8 --shape {side}x1000 --slice *,0-{side - 1} field")[
        "values"
    ]
    assert array["values"][0][0] == pytest.approx(sum(map(sum, corner)) / side**2)


def test_refusals_name_the_remedy_and_leave_the_old_file(ring, tmp_path):
    page = tmp_path / "page.html"
    page.write_text("earlier")
    assert "--html FILE" in ring.error("tile report")
    both = f"tile report --output {tmp_path}/new.json --html {page}"
    assert "would overwrite" in ring.error(both)
    assert "nonesuch" in ring.error(f"tile report --html {page} nonesuch")
    assert "Name one" in ring.error(f"tile report --html {page} --shape 2x2")
    assert "Cannot write" in ring.error(f"tile report --html {tmp_path}/no/page.html")
    assert "mpirun" in ring.error(f"tile report --output {tmp_path}/%r.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
    with Debugger() as debugger:
        assert "no program" in debugger.error("tile report --json")


@pytest.mark.parametrize(
    "environment, rank, ranks",
    [
        ({"PMI_RANK": "3", "PMI_SIZE": "8", "SLURM_PROCID": "0"}, 3, 8),
        ({"RANK": "12", "SLURM_PROCID": "1", "SLURM_NTASKS": "2"}, 12, None),
        ({"RANK": "captain", "SLURM_PROCID": "0", "SLURM_NTASKS": "2"}, 0, 2),
    ],
)
def test_the_rank_comes_from_the_innermost_launcher(
    tmp_path, monkeypatch, environment, rank, ranks
):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    commands = [init_line(), f"target cudacore {unpacked('split_sync')}"]
    commands.append("tile report --output 100%%-%r.json")
    options = [word for command in commands for word in ("-ex", command)]
    subprocess.run([CUDA_GDB, "-nx", "-batch", *options], cwd=tmp_path, check=True, timeout=60)
    origin = json.loads((tmp_path / f"100%-{rank}.json").read_text())["origin"]
    assert (origin["rank"], origin["ranks"], origin["dump"]) == (rank, ranks, True)


def test_no_part_of_a_csv_cell_begins_a_formula(ring, tmp_path):
    table = tmp_path / "table.csv"
    ring(f"""tile watch --thread 1 --csv {table} -t, +t, sizeof(";=1+1"), sizeof("; @x")""")
    heading, row = table.read_text().splitlines()
    for separator in ",;":
        cells = next(csv.reader([heading], delimiter=separator))
        assert len(cells) > 2 and not any(re.match(r'[ "]*[=+@-]', cell) for cell in cells)
    assert row.split(",")[2:4] == ["-1", "1"]


def test_on_the_emulator_with_the_focus_anywhere():
    with Debugger("--args", emulated("ring_sum.cu"), 2, 64, executable="gdb") as debugger:
        for command in ("set environment PMI_RANK 5", "break main", "run"):
            debugger(command)
        idle = debugger.json("report")
        assert idle["roots"] == [] and "No kernel is running" in idle["notes"][0]
        assert (idle["origin"]["rank"], idle["origin"]["dump"]) == (5, False)
        debugger(f"tile break {at('ring_sum.cu', 'LOOP')} --tile 1")
        debugger("continue")
        report = debugger.json("report gid, s[t]")
        assert report["roots"] == debugger.json("stacks")["roots"]
        rows = report["tables"][0]["rows"]
        assert [row["values"] for row in rows] == [[gid, gid / 2] for gid in range(64, 128)]
        assert report["arrays"][0]["values"][:64] == [gid / 2 for gid in range(64, 128)]
        debugger("tile focus host")
        assert debugger.json("report")["tables"][0]["title"] == "Autos"


def test_a_program_that_has_not_started_cuda_is_idle():
    with Debugger("/bin/true", executable="gdb") as debugger:
        debugger("starti")
        report = debugger.json("report")
        assert (report["roots"], report["notes"]) == ([], ["The program is not using a GPU yet."])
