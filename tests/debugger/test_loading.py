import re
import shutil
import subprocess

import pytest

from harness import (
    BUILD,
    CUDA_GDB,
    ROOT,
    Debugger,
    Terminal,
    init_line,
    load_unrecognised,
    other_debugger,
    unpacked,
)


def batch(*commands, executable=CUDA_GDB):
    options = [word for command in commands for word in ("-ex", command)]
    return subprocess.run([executable, "-nx", "-batch", *options], capture_output=True, text=True)


def test_sourcing_twice_is_harmless(dump):
    debugger = dump("values")
    debugger("tile display --thread 1 t")
    assert debugger(init_line()) == ""
    assert debugger("tile display").count("1 thread in") == 1


def test_a_debugger_without_python_says_where_to_get_one():
    result = batch(init_line(), executable=other_debugger("CUDA_GDB_WITHOUT_PYTHON"))
    [sentence] = (result.stdout + result.stderr).splitlines()
    assert sentence.startswith("Tilescope needs Python") and "cuda-gdb=13.2.20=py312*" in sentence


def test_a_failure_fails_the_batch():
    result = batch(init_line(), "tile watch t")
    assert result.returncode and "There is no program" in result.stderr
    assert "no command `tile wtch`" in batch(init_line(), "tile wtch t").stderr


def test_a_dump_cannot_run(dump):
    debugger = dump("values")
    for command in ("run-to 82", "freeze", "thaw all"):
        assert "A core dump cannot run" in debugger.error(f"tile {command}")


def test_a_second_dump_replaces_the_first(dump):
    debugger = dump("values")
    debugger("tile focus 3")
    debugger(f"target cudacore {unpacked('ring_sum_divergent')}")
    assert debugger.column("--tile 1 --thread 2 gid") == [130]
    assert "no earlier focus" in debugger.error("tile focus back")


def test_a_moved_build_and_a_script_with_crlf(tmp_path):
    moved = tmp_path / "my tools é"
    shutil.copytree(BUILD / "python", moved / "python")
    shutil.copy(BUILD / "tilescope", moved)
    line = subprocess.check_output([moved / "tilescope", "init", "gdb"], text=True).strip()
    commands = [line, f"target cudacore {unpacked('values')}", "tile watch --thread 7 t*6", ""]
    (moved / "script").write_bytes("\r\n".join(commands).encode())
    assert re.search(r"\(2,1,0\) +42\n", batch(f"source {moved}/script").stdout)


def test_it_needs_only_glibc_and_libelf():
    listing = subprocess.check_output(["readelf", "-d", BUILD / "python/tilescope/_core.abi3.so"])
    needed = set(re.findall(r"\[(\S+?)\.so", listing.decode()))
    assert "libelf" in needed and needed <= {"libc", "libm", "libelf", "ld-linux-x86-64"}


def test_views_work_in_an_unrecognised_cuda_gdb(dump):
    slow, usual = load_unrecognised(dump("values", load=False)), dump("values")
    command = "watch --tile 2-3 gid, f, position, grid[1][t%5], only_even"
    assert slow.json(command)["by_debugger"][0] == 86
    assert slow.json(command)["rows"] == usual.json(command)["rows"]
    assert slow.json("focus 5 --thread 9") == usual.json("focus 5 --thread 9")
    for name in ("values", "two_kernels"):
        slow, usual = load_unrecognised(dump(name, load=False)), dump(name)
        for view in ("threads", "stacks"):
            assert slow.json(view) == usual.json(view)


@pytest.mark.parametrize("version", ["CUDA_GDB_12_9", "CUDA_GDB_13_2"])
def test_every_version_reads_a_table_alike_and_at_full_speed(dump, version):
    command = "watch --tile all gid, ll, f, particle, *in_local, *in_shared, ref.mass"
    report = dump("values", executable=other_debugger(version)).json(command)
    assert report == dump("values").json(command) and report["by_debugger"][0] == 0


@pytest.mark.parametrize("command", ["watch now_ - began_", "autos"])
def test_a_long_register_name_before_any_register_was_read(command):
    """Before 13.1, stock `info address now_` crashes here, as in a kernel with no parameters."""
    with Debugger() as debugger:
        debugger("set print frame-arguments none")
        debugger(f"target cudacore {unpacked('values')}")
        assert debugger.json(command)["rows"]


def test_help_has_examples():
    with Debugger() as debugger:
        names = re.findall(r"(?m)^tile (\S+) --", debugger("help tile"))
        assert {"focus", "watch", "run-to", "freeze"} <= set(names)
        for name in names:
            assert f"Examples:\n  tile {name}" in debugger(f"help tile {name}")


def test_the_reference_is_current():
    written = subprocess.check_output([BUILD / "tilescope", "reference"], text=True)
    assert (ROOT / "docs/reference/commands.md").read_text() == written, (
        "run: build/tilescope reference"
    )


def test_tab_completes(tmp_path):
    with Terminal(tmp_path, f"target cudacore {unpacked('values')}") as terminal:
        for typed, completed in {
            "tile run-": "tile run-to",
            "tile watch --sum": "tile watch --summary",
            "tile watch t, particle.ene": "tile watch t, particle.energy",
            "tile thaw --tile fro": "tile thaw --tile frozen",
            "tile focus ba": "tile focus back",
            "tile run-to innerm": "tile run-to innermost",
        }.items():
            terminal.keys("-l", typed)
            terminal.keys("Tab")
            terminal.wait_for(re.escape(completed), 10)
            terminal.keys("C-u")
