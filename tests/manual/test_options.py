"""The reference has the options that the program has."""

import shutil
import subprocess

from harness import BUILD, ROOT


def test_the_tables_of_options_are_current(tmp_path):
    page = ROOT / "docs/reference/program.md"
    copy = shutil.copy(page, tmp_path / "program.md")
    subprocess.run([ROOT / "scripts/manual.py", "options", BUILD / "tilescope", copy], check=True)
    assert page.read_text() == copy.read_text(), (
        "Run: scripts/manual.py options build/tilescope docs/reference/program.md"
    )
