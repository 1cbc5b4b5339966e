"""The manual's sessions and the demo show what really happens."""

import os
import re
import subprocess

import pytest

from harness import ROOT, Debugger, emulated


def without_addresses(text):
    return re.sub(r"0x[0-9a-f]+( in )?|\.\.\.", "", text)


@pytest.mark.parametrize("page", ["docs/start/wrong-sum.md", "README.md"])
def test_each_line_of_a_session_is_printed(page):
    steps = re.findall(r"(?ms)^\(gdb\) (.*?)\n(.*?)(?=^\(gdb\)|^```)", (ROOT / page).read_text())
    assert len(steps) > 3
    with Debugger(emulated("reduce.cu", "--races"), executable="gdb") as debugger:
        debugger("set width unlimited")
        for command, expected in steps:
            shown = without_addresses(debugger(command)).expandtabs()
            for line in without_addresses(expected).splitlines():
                assert line in shown, (command, shown)


def test_the_walkthroughs_mend_works(tmp_path):
    lines = (ROOT / "examples/reduce.cu").read_text().splitlines(keepends=True)
    (tmp_path / "mended.cu").write_text("".join(lines[:13] + lines[14:]))
    ended = subprocess.run([emulated(tmp_path / "mended.cu", "--races")], capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"") and b"is 10240," in ended.stdout


def test_the_demo():
    environment = {**os.environ, "TILESCOPE_PREBUILT": "1"}
    shown = subprocess.check_output([ROOT / "scripts/demo"], env=environment, text=True)
    for words in ("256 threads arrived", "Only frozen work is left", "Hazard 1", "128 threads in"):
        assert words in shown
