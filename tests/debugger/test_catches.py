"""Setting and saving catches. With no GPU, the program gets as far as its launch."""

import shutil
import subprocess

import pytest

from harness import ROOT, Debugger, at, source_path

FORMAT_2 = ROOT / "tests/saved/format_2.tile"
READY = at("caught.cu", "READY")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")
    path, source = tmp_path_factory.mktemp("caught") / "caught", source_path("caught.cu")
    subprocess.run(["nvcc", "-g", "-O0", source.name, "-o", path], cwd=source.parent, check=True)
    return path


@pytest.fixture
def debugger(program):
    with Debugger(program) as opened:
        yield opened


def test_device_variables_are_known_before_the_run(debugger):
    for operand in ["write table", "read table[1][2]", "write physics::cells"]:
        assert debugger.json(f"catch {operand}")["pending"]
    assert [each["number"] for each in debugger.json("catch")["catches"]] == [1, 2, 3]
    assert debugger.json("break")["breakpoints"] == []
    debugger("delete 2")
    assert "table[1][2]" not in debugger("tile catch")


def test_what_cannot_be_watched_is_refused_with_a_remedy(debugger):
    assert "--at LOCATION" in debugger.error("tile catch write counts[3]")
    debugger(f"break {READY}")
    debugger("run")
    for operand, remedy in {
        "write host_table[2]": "host's own memory",
        "write on_stack": "Use `watch`",
        "write counts": "counts[0], or add --bytes",
        "write (int *)0 --bytes 4": "not device memory",
        "write counts --bytes 0": "whole number from 1",
        "write counts --bytes 0xffffffffffffffff": "past the last address",
        "write counts[0] --type nosuch": "not a number type",
        "write 0x7fff00000000": "Add --bytes",
        "write": "Name what to watch",
        "nan counts": "watches arithmetic",
        "everything": "Say what to catch",
    }.items():
        assert remedy in debugger.error(f"tile catch {operand}")
    assert debugger.json("catch")["catches"] == []


def test_a_later_run_evaluates_the_operand_again(debugger):
    debugger(f"break {READY}")
    debugger("run")
    report = debugger.json("catch write --bytes 8 counts")
    assert (int(report["address"], 16), report["bytes"]) == (int(debugger.value("(long)counts")), 8)
    debugger(f"tile catch read {report['address']} --bytes 4")
    shown = debugger("run moves the pointer")
    assert f"8 bytes of global memory at {int(debugger.value('(long)counts')):#x}" in shown
    assert f"catch 3 keeps its 4 bytes of global memory at {report['address']}" in shown


def test_a_catch_that_watched_nothing_says_so(debugger):
    debugger("tile catch write counts[0] --at nowhere.cu:5")
    debugger(f"tile catch write nosuch[0] --at {READY}")
    shown = debugger("run")
    assert "the program never reached nowhere.cu:5" in shown
    assert 'No symbol "nosuch"' in shown and f"could not find its bytes at {READY}" in shown


def test_format_2_reads_back_whole(debugger, tmp_path):
    debugger(f"source {FORMAT_2}")
    debugger(f"source {FORMAT_2}")
    assert debugger.json(f"save {tmp_path / 'again.tile'}")["catches"] == 4
    assert (tmp_path / "again.tile").read_text() == FORMAT_2.read_text()


def test_a_dump_has_no_catches_and_no_launch_numbers(dump):
    debugger = dump("ring_sum_divergent")
    assert "do not work on a core dump" in debugger.error("tile catch nan")
    assert debugger(f"source {FORMAT_2}").count("was left out") == 4
    assert len(debugger.json("break")["breakpoints"]) == 2
    focus = debugger.json("focus")
    assert focus["launch"] is None and focus["catch"] is None
    assert "launch" not in debugger("tile focus")
