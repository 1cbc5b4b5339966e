"""The walkthrough's mend and the demo work."""

import os
import subprocess

from harness import ROOT, emulated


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
