"""The man page and completion, as a user's shell finds them in a moved tree."""

import os
import re

import pexpect
import pytest
from install.ways import need, run

# As docs/start/install.md says to.
SET_UP = {
    "bash --norc": 'source "$PREFIX/share/bash-completion/completions/tilescope"',
    "zsh -f": "fpath=($PREFIX/share/zsh/site-functions $fpath); autoload compinit; compinit -Du",
}
COMPLETIONS = {
    "doc": "doctor",
    "--v": "--version",
    "init l": "init lldb",
    "doctor --j": "doctor --json",
    "report --ti": "report --timeout",
    "report --json ra": "report --json rank é.core",
    "cc --ra": "cc --races",
    "cc -Xco": "cc -Xcompiler",
    "pro": "pro",
    "init gdb l": "init gdb l",
    "report --jobs ra": "report --jobs ra",
    "report --directory r": "report --directory results/",
    "report a.core --html=ra": "report a.core --html=rank é.core",
    "cc -x cu -rdc fa": "cc -x cu -rdc false",
    "cc -I r": "cc -I results/",
    "run --hang 3 --ke": "run --hang 3 --keep",
    "run --keep results tilesc": "run --keep results tilescope",
    "run -- tilesc": "run -- tilescope",
    "emulate --tile 1-31:2 --sa": "emulate --tile 1-31:2 --sarif",
    "emulate ./program ra": "emulate ./program rank é.core",
    "emulate ./program --sa": "emulate ./program --sa",
}


@pytest.fixture(scope="module")
def environment(installed):
    need("need_packages man-db zsh")
    path = f"{installed}/bin:{os.defpath}"
    return {"PATH": path, "PREFIX": str(installed), "LC_ALL": "C.UTF-8", "TERM": "dumb"}


def words_of(text):
    return set(re.findall(r"[-\w]*\w[-\w]*", text))


def test_the_man_page_says_all_that_the_program_does(installed, environment):
    page = run("man", "--warnings", "tilescope", env=environment)
    assert page.startswith("TILESCOPE(1)") and "warning" not in page and "`" not in page
    program = installed / "bin/tilescope"
    assert run(program, "--version").strip() in page
    names = re.findall(r"(?m)^  (\w+)", run(program, "--help"))
    assert {"cc", "doctor", "init", "reference", "report"} <= set(names)
    for name in names:
        assert words_of(run(program, name, "--help")) - words_of(page) <= {"Usage"}
    reference = run(program, "reference").split("-->")[1]
    assert words_of(reference) - words_of(page) <= {"Option", "Meaning"}
    assert 'tile focus --where "sum != sum"' in page


@pytest.mark.parametrize("shell", SET_UP)
def test_tab_completes(environment, tmp_path, shell):
    (tmp_path / "rank é.core").touch()
    (tmp_path / "results").mkdir()
    environment = {**environment, "HOME": str(tmp_path)}
    with pexpect.spawn(shell, cwd=tmp_path, env=environment, encoding="utf-8") as terminal:
        terminal.sendline(SET_UP[shell])
        for typed, completed in COMPLETIONS.items():
            # Ctrl-A turns the completed line into one that only prints its words.
            terminal.sendline("set -o emacs; echo re''ady")
            terminal.expect("ready")
            terminal.sendline(f"tilescope {typed}\t \\>\x01echo \\<")
            terminal.expect(r"\n<tilescope (.*?) >\r")
            # The shells differ in whether = follows an option, and / a folder.
            assert terminal.match[1].rstrip("=/") == completed.rstrip("/")
