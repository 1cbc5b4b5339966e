"""What `tilescope cc` makes of CUDA source."""

import re
import shutil
import subprocess

import pytest

from harness import ROOT, Debugger, emulated, line_of

KERNELS = ROOT / "tests/kernels/cc"


def built(name, *flags):
    return emulated(KERNELS / name, *flags)


def output(*command):
    return subprocess.check_output(command, text=True, stderr=subprocess.STDOUT, timeout=60)


def line(name, mark):
    return line_of(f"cc/{name}", mark)


def at(name, mark):
    return f"{name}:{line(name, mark)}"


@pytest.mark.parametrize("name, checks", [("spellings.cu", 57), ("variables.cu", 7)])
def test_every_spelling_computes_its_value(name, checks):
    assert output(built(name)) == f"{checks} checks\n"


def test_constrained_kernels():
    assert output(built("constraints.cu", "-std=c++20", "-rdc=true")) == "5 checks\n"


def test_only_device_code_sees_the_architecture():
    program = built("sides.cu", "-arch=sm_86", "-DEXPECTED=860")
    assert output(program) == "12 checks\n"


def test_a_launch_is_one_host_line():
    with Debugger(built("spellings.cu"), executable="gdb", load=False) as gdb:
        for place in ("LAUNCH", "DEDUCED"):
            assert "locations" not in gdb(f"break {at('spellings.cu', place)}")
        assert "LAUNCH" in gdb("run")
        assert "DEDUCED" in gdb("next")
        assert "AFTER" in gdb("next")


def test_kernels_keep_their_lines_and_locals():
    with Debugger(built("spellings.cu"), executable="gdb") as gdb:
        gdb("set width 0")
        gdb("tbreak put")
        assert f"value=1) at {at('spellings.cu', 'PUT')}" in gdb("run")
        assert re.findall(r"^(\w+) =", gdb("info locals"), re.M) == ["twice"]
        gdb("tbreak included")
        assert at("included.cu", "INCLUDED") in gdb("continue")
        gdb(f"tbreak {at('spellings.cu', 'LAMBDA')}")
        gdb("continue")
        assert gdb.value("value") == "3"


def test_dynamic_shared_memory_prints_before_its_line():
    with Debugger(built("variables.cu"), executable="gdb", load=False) as gdb:
        gdb(f"break {at('variables.cu', 'BEFORE')}")
        gdb("run")
        assert gdb.value("a[3] - a[0]") == gdb.value("spare[3] - rows[0][0]") == "30"


@pytest.mark.skipif(not shutil.which("lldb-19"), reason="lldb-19 is not installed")
def test_dynamic_shared_memory_prints_in_lldb():
    commands = [f"b {at('variables.cu', 'BEFORE')}", "run", "p a[3] - a[0]", "p spare[2] - a[0]"]
    options = [word for command in commands for word in ("-o", command)]
    shown = output("lldb-19", "-x", "-b", *options, built("variables.cu"))
    assert re.findall(r"^\(int\) (\d+)$", shown, re.M) == ["30", "20"]
