"""What tile break and tile trace do before a program runs, which needs no GPU."""

import subprocess

import pytest

from harness import Debugger


@pytest.fixture
def debugger(tmp_path):
    (tmp_path / "host.c").write_text("int main(void) {\n    return 0;\n}\n")
    subprocess.run(["gcc", "-g", tmp_path / "host.c", "-o", tmp_path / "host"], check=True)
    with Debugger(tmp_path / "host") as started:
        yield started


def test_bad_input_leaves_no_breakpoint(debugger, tmp_path):
    (tmp_path / "kept").write_text("tile,thread,earlier")
    for command, reason in {
        "break --tile 3": "location is missing",
        "break host.c:9999": "no line 9999",
        "break host.c:2 if 1": "Use --where",
        "break host.c:": "no line 0",
        "break host.c:2 --tile 3-1": "backwards",
        'break host.c:2 --where "a = 1"': "would change",
        "trace host.c:2": "format is missing",
        'trace host.c:2 "%d %d", a': "takes 2 values, but is given 1",
        'trace host.c:2 "%n", a': "not a conversion",
        'trace host.c:2 "%999999d", a': "not a conversion",
        'trace host.c:2 "%d, a': "no closing quote",
        'trace host.c:2 "%d" a': "comma is missing",
        f'trace host.c:2 "x" --csv {tmp_path}/no/such': "Cannot write",
        f'trace host.c:9999 "x" --csv {tmp_path}/kept': "no line 9999",
        "enter": "host line that launches",
    }.items():
        assert reason in debugger.error(f"tile {command}")
        assert "No breakpoints" in debugger("info breakpoints")
    assert (tmp_path / "kept").read_text() == "tile,thread,earlier"


def test_they_are_the_debuggers_own_breakpoints(debugger):
    assert debugger.json("break later.cu:7 --tile 3")["pending"]
    assert debugger.json('trace later.cu:8 --thread 0 "%d", a')["number"] == 2
    assert debugger("info breakpoints").count("<PENDING>") == 2
    assert [each["number"] for each in debugger.json("break")["breakpoints"]] == [1]
    debugger("delete 1")
    assert "no tile breakpoints" in debugger("tile break")
    assert "later.cu:8" in debugger("tile trace")


def test_one_that_was_never_hit_is_named_at_the_end(debugger):
    assert debugger("tile break host.c:2 --tile 3") == "Tile breakpoint 1 at host.c:2.\n"
    shown = debugger("run")
    assert "exited normally" in shown and "(host.c:2 --tile 3) was never hit" in shown
