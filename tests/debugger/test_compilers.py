"""The agent keeps the PTX of cubins that a program compiles, with the real NVRTC and nvJitLink."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import CUDA_GDB, ROOT, init_line

PARTS = "compiled.c compilers.c dlsym.S hooks.c images.c inputs.c linkers.c table.c toolkit.c"


def build(output, *arguments):
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-o", output]
    subprocess.run(["cc", *flags, *arguments], check=True)
    return output


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    return build(
        tmp_path_factory.mktemp("agent") / "agent.so",
        *(f"-I{ROOT / folder}" for folder in (".", "common", "include")),
        *(ROOT / "agent" / name for name in PARTS.split()),
        *(ROOT / "tests/images/no_debugger.c", "-fvisibility=hidden", "-Wl,-Bsymbolic"),
    )


def run_python(agent, *arguments):
    environment = {**os.environ, "LD_PRELOAD": str(agent)}
    return subprocess.check_output([sys.executable, *arguments], env=environment, timeout=60)


def test_keeps_the_ptx_of_nvrtc_and_of_links(agent):
    found = sorted(Path("/usr/local/cuda").glob("lib*/libnvJitLink.so"))
    if not found:
        pytest.skip("NVRTC and nvJitLink are not installed")
    shown = json.loads(run_python(agent, ROOT / "tests/images/compiling.py", found[0].parent))
    assert shown["nvrtc"]["options"] == ["-dlcm=cg"]
    assert ".debug_info" in shown["nvrtc"]["ptx"]
    assert shown["one"]["options"] == ["-O1"]
    assert ".entry scale" in shown["one"]["ptx"]
    assert ".entry _Z1kPi" in shown["lto"]["ptx"] and "12345" in shown["lto"]["ptx"]
    assert shown["several"] is None and shown["other"] is None


def test_sends_each_caller_to_its_own_nvrtc(agent, tmp_path):
    for version in (12, 13):
        (tmp_path / "nvrtc.c").write_text(f"int nvrtcGetCUBIN(void) {{ return {version}; }}")
        build(tmp_path / f"nvrtc{version}.so", tmp_path / "nvrtc.c")
    (tmp_path / "user.c").write_text(
        "int nvrtcGetCUBIN(void); int use(void) { return nvrtcGetCUBIN(); }"
    )
    build(tmp_path / "user.so", tmp_path / "user.c", tmp_path / "nvrtc12.so")
    script = f"""if True:
        from ctypes import CDLL
        found, user = CDLL("{tmp_path}/nvrtc13.so").nvrtcGetCUBIN, CDLL("{tmp_path}/user.so")
        print(found(), user.use(), found(), hasattr(CDLL(None), "nvJitLinkCreate"))"""
    assert run_python(agent, "-c", script).split() == [b"13", b"12", b"13", b"False"]


@pytest.mark.parametrize(
    "command, seen",
    [
        ("tile set gates auto", "None"),
        ("tile set gates on", "1"),
        ("tile catch nan", "1"),
    ],
)
def test_cupy_compiles_afresh_only_when_all_ptx_is_wanted(command, seen):
    script = "import os; print('seen', os.getenv('CUPY_CACHE_IN_MEMORY'), os.getenv('LD_PRELOAD'))"
    commands = [f"-ex={each}" for each in (init_line(), command, "run")]
    program = ["--args", sys.executable, "-c", script]
    output = subprocess.check_output(
        [CUDA_GDB, "-nx", "-q", "-batch", *commands, *program], text=True, timeout=120
    )
    assert f"seen {seen} None" in output
