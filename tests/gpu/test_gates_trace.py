"""Traces whose threads do not stop."""

import csv
import json

from gpu.gated import EXITED, Session, program
from harness import at

STORE = at("counted.cu", "STORE")


def test_no_line_is_lost_when_the_ring_fills(tmp_path):
    with Session(program("counted.cu")) as session:
        session(f'tile trace --csv {tmp_path}/t --launch 3 {STORE} "%d %d %d", gid, sum, given')
        assert "bad=0" in session("run")
    with (tmp_path / "t").open(newline="") as file:
        rows = csv.reader(file)
        assert next(rows)[2:] == ["tile", "thread", "launch number", "gid", "sum", "given"]
        found = [",".join(row[2:]) for row in rows]
    count = 4003 * 256
    wrong = {f"{g // 256},{g % 256},3,{g},{9 + 3 * g},-3" for g in range(count)} ^ set(found)
    assert (len(found), sorted(wrong)[:10]) == (count, [])


def test_optimised_code_in_streams_and_graphs(tmp_path):
    with Session(program("counted.cu", "optimised")) as session:
        selectors = "--tile 3000 --thread 9 --launch 1-79:3"
        session(f'tile trace --jsonl {tmp_path}/t {selectors} {STORE} "%d", gridDim.x')
        assert "bad=0" in session("run")
    lines = [json.loads(line) for line in (tmp_path / "t").read_text().splitlines()]
    assert sorted((line["launch"], *line["values"]) for line in lines) == [
        (launch, 4000 + launch if launch < 40 else 4000) for launch in range(1, 80, 3)
    ]


def test_the_lines_are_those_of_stopped_threads(tmp_path):
    loop, end = at("undisturbed.cu", "LOOP"), at("undisturbed.cu", "END")
    with Session(program("undisturbed.cu")) as session:
        session(f'tile trace --tile 3 --thread 30-33 {loop} "%d: %.3f", pass, x')
        columns = '"%g %g %s", wide, s[threadIdx.x ^ 1], narrow'
        session(f'tile trace --csv {tmp_path}/t --where "gid % 1000 == 7" {end} {columns}')
        results = []
        for mode in ("auto", "off"):
            session(f"tile set gates {mode}")
            (tmp_path / "t").write_text("")
            shown = session("run")
            assert EXITED in shown
            lines = [line for line in shown.splitlines() if line.startswith(loop)]
            passes = [line.split(": ")[1] for line in lines if " thread 31: " in line]
            assert passes == ["0", "1"]
            results.append((sorted(lines), sorted((tmp_path / "t").read_text().splitlines())))
    assert results[0] == results[1]
    assert [len(lines) for lines in results[0]] == [8, 10]


def test_a_full_disk_is_reported_and_detach_frees_the_threads():
    with Session(program("counted.cu")) as session:
        session(f'tile trace --output /dev/full {STORE} "%d", gid')
        shown = session("run")
        assert "Tile trace 1 lost" in shown and EXITED not in shown
        assert "no error bad=0" in session.wait_for("RESULT", session("detach"))
