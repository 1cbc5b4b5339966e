"""What traces leave in their files."""

import csv

import pytest

from harness import at

START, STORE = at("ring_sum.cu", "START"), at("ring_sum.cu", "STORE")
ONE = "--tile 1 --thread 2"


def table(path):
    with path.open(newline="") as file:
        return [row[1:] for row in csv.reader(file)]


@pytest.mark.parametrize("form", ["output", "csv", "jsonl"])
def test_an_earlier_trace_stays_until_the_first_new_line(load, tmp_path, form):
    debugger, path = load("ring_sum.cu"), tmp_path / "trace"
    debugger(f'tile trace --{form} {path} {ONE} {START} "%d", gid + 7000')
    debugger.run("2 32")
    earlier = path.read_text()
    debugger.delete_breakpoints()
    debugger(f'tile trace --{form} {path} {ONE} {START} "%d", gid + 8000')
    debugger(f'tile trace --{form} {path} {ONE} {STORE} "%d", gid + 9000')
    assert "7034" in earlier and path.read_text() == earlier
    debugger.run("2 32")
    assert [number in path.read_text() for number in ("7034", "8034", "9034")] == [0, 1, 1]


def test_traces_share_a_csv_with_each_value_under_its_name(load, tmp_path):
    debugger, path = load("ring_sum.cu"), tmp_path / "both.csv"
    debugger(f'tile trace --csv {path} {ONE} {START} "%d %d", gid, t')
    debugger(f'tile trace --csv {tmp_path}/./both.csv {ONE} {STORE} "%g %d", a, gid')
    assert "another form" in debugger(f'tile trace --output {path} {START} "x"')
    debugger.run("2 32")
    assert table(path) == [
        ["line", "tile", "thread", "gid", "t", "a"],
        ["11", "1", "2", "34", "2", ""],
        ["23", "1", "2", "34", "", "17"],
    ]


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_later_trace_adds_its_columns(load, tmp_path, is_saved):
    debugger, path = load("ring_sum.cu"), tmp_path / "both.csv"
    debugger(f'tile trace --csv {path} {ONE} {START} "%d", gid')
    debugger(f"tile break {ONE} {at('ring_sum.cu', 'AFTERBAR')}")
    debugger.run("2 32")
    if is_saved:
        debugger.delete_breakpoints()
    debugger(f'tile trace {"--saved 1" * is_saved} --csv {path} {ONE} {STORE} "%d %d", t, t')
    debugger.resume()
    assert table(path) == [
        ["line", "tile", "thread", "gid", "t", "t"],
        ["11", "1", "2", "34", "", ""],
        ["23", "1", "2", "", "2", "2"],
    ]


def test_the_ranks_of_a_job_do_not_share_a_trace(load, tmp_path, monkeypatch):
    monkeypatch.setenv("RANK", "77")
    monkeypatch.setenv("WORLD_SIZE", "128")
    debugger = load("ring_sum.cu")
    debugger(f'tile trace --csv {tmp_path}/gid.csv {ONE} {START} "%d", gid')
    debugger.run("2 32")
    assert table(tmp_path / "gid.rank-77.csv")[1:] == [["11", "1", "2", "34"]]
