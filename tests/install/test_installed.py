"""`meson install`, and a clone."""

import json
import os
import re
import shutil
import subprocess

import pytest
from install.ways import AWKWARD_NAME, batch, check_emulation, check_main_job, need, run

from harness import BUILD, ROOT


def copy_of(installed, folder):
    shutil.copytree(installed, folder, symlinks=True)
    return folder / "bin/tilescope"


def files_in(folder, pattern="*"):
    return {path.relative_to(folder) for path in folder.rglob(pattern) if path.is_file()}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_moved_tree_does_the_main_job(installed, tmp_path, compiler):
    check_main_job(installed / "bin/tilescope", tmp_path / "work", flags=["-ccbin", compiler])


def test_a_moved_tree_emulates(installed, tmp_path):
    check_emulation(installed / "bin/tilescope", tmp_path)


def test_a_clone_does_the_main_job(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git repository")
    clone = tmp_path / AWKWARD_NAME
    run("git", "clone", "--depth", 1, ROOT.as_uri(), clone)
    # Optimising would treble the time, and the other tests have an optimised build.
    run(clone / "scripts/build", cwd=tmp_path, env={**os.environ, "CFLAGS": "-O0 -g0"})
    check_main_job(clone / "build/tilescope", tmp_path / "work")
    assert run("git", "status", "--porcelain", cwd=clone) == ""


def test_every_module_is_installed_and_no_litter(installed):
    private = (installed / "bin/tilescope").resolve().parent
    assert files_in(private / "python", "*.py") == files_in(ROOT / "python", "*.py")
    assert not files_in(installed, "*.o") | files_in(installed, "meson.build")


def test_a_link_on_the_path_finds_the_parts(installed, tmp_path):
    (tmp_path / "tilescope").symlink_to(installed / "bin/tilescope")
    line = run("sh", "-c", "tilescope init gdb", env={"PATH": f"{tmp_path}:{os.defpath}"})
    assert line.startswith(f"source {installed}/")


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_the_init_line_works_for_any_path(installed, tmp_path, locale):
    program = copy_of(installed, tmp_path / 'it\'s "é" $HOME #1 `a` \\n ~*:, \udce9 ')
    (tmp_path / "init").write_bytes(subprocess.check_output([program, "init", "gdb"]))
    commands = batch("gdb", "source init", "help tile watch")
    assert "Usage: tile watch" in run(*commands, cwd=tmp_path, env={**os.environ, "LC_ALL": locale})


def test_the_init_line_for_lldb_works_for_any_path(installed, tmp_path):
    need("need_packages lldb-19 python3-lldb-19")
    program = copy_of(installed, tmp_path / 'it\'s "é" $HOME #1 `a` \\n ~*:, ')
    (tmp_path / "init").write_bytes(subprocess.check_output([program, "init", "lldb"]))
    commands = ["lldb-19", "-x", "-b", "-s", "init", "-o", "help tile"]
    assert "Debug a GPU kernel by tiles" in run(*commands, cwd=tmp_path)


def test_a_path_that_no_line_can_hold_is_refused(installed, tmp_path):
    program = copy_of(installed, tmp_path / "two\nlines")
    result = subprocess.run([program, "init", "gdb"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "") and "line break" in result.stderr


def test_the_version_is_the_projects(installed):
    version = json.loads(run("meson", "introspect", "--projectinfo", BUILD))["version"]
    assert run(installed / "bin/tilescope", "--version") == f"tilescope {version}\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Name a command"),
        (["frob"], 'There is no command "frob"'),
        (["init"], "needs the debugger's name"),
        (["init", "gdb", "lldb"], "needs the debugger's name"),
        (["init", "gdb"], "No space left"),
        (["reference"], "No space left"),
    ],
)
def test_a_mistake_or_a_full_disk_is_an_error(words, message):
    with open("/dev/full", "w") as full:
        result = subprocess.run([BUILD / "tilescope", *words], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 2 and re.search(message, result.stderr.decode())
