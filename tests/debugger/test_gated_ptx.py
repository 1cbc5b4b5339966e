"""What ptxas makes of gated PTX."""

import re
import shutil
import subprocess

import gate_tools
import pytest

from harness import source_path

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")


@pytest.fixture(scope="module")
def gate_ptx(tmp_path_factory):
    return gate_tools.build(tmp_path_factory.mktemp("gates"), "gate_ptx")


def assemble(gate_ptx, ptx, folder, *flags):
    wishes = ["every", "write?", "read?", "break=10?", "trace=11?"]
    gated = folder / "gated.ptx"
    gated.write_bytes(subprocess.check_output([gate_ptx, ptx, *wishes]))
    subprocess.run(["ptxas", "-c", *flags, gated, "-o", folder / "gated.cubin"], check=True)
    return gated.read_text()


@pytest.mark.parametrize(
    ("name", "architecture", "flag"),
    [
        ("pipeline.cu", "sm_90a", "-lineinfo"),
        ("matmul.cu", "sm_75", "-G"),
        ("gate_checks.cu", "sm_80", "-lineinfo"),
    ],
)
def test_ptxas_accepts_our_kernels(gate_ptx, tmp_path, name, architecture, flag):
    ptx = gate_tools.ptx_of(source_path(name), tmp_path, flag, f"-arch={architecture}")
    flags = [f"-arch={architecture}", flag.replace("-G", "-g")]
    assert "$ts_begin_" in assemble(gate_ptx, ptx, tmp_path, *flags)


def test_each_way_of_touching_memory_has_a_gate(gate_ptx, tmp_path):
    gated = assemble(gate_ptx, source_path("gate_forms.ptx"), tmp_path, "-arch=sm_100a")
    body = re.sub(r"(?s)\$ts_begin_\d+([a-z]):.*?\$ts_end_\d+:\s*", r"<\1>", gated)
    statements = body[body.index("setp.eq.u64 %p, %a, 0;") : body.index("call.uni outside")]
    ungated = [each.split()[0] for each in statements.split(";")[1:-1] if "<" not in each]
    assert ungated == ["cp.async.bulk.prefetch.L2.global"]


@pytest.mark.skipif(not shutil.which("nvdisasm"), reason="there is no nvdisasm")
def test_an_idle_gate_is_four_instructions(gate_ptx, tmp_path):
    ptx = gate_tools.ptx_of(source_path("gate_checks.cu"), tmp_path, "-G", "-arch=sm_90")
    assemble(gate_ptx, ptx, tmp_path, "-arch=sm_90", "-g")
    listing = subprocess.check_output(["nvdisasm", "-c", "-g", tmp_path / "gated.cubin"], text=True)
    kernel = listing[listing.index("\nreverse:") :].split("//-----")[0]
    lines = [re.findall(r"\*/\s+(?:@\S+ )?(\w+)", each) for each in kernel.split("//## File")[2:]]
    assert len(lines) >= 7
    for instructions in lines:
        assert instructions[:4] == ["MOV", "LDC", "LOP3", "BRA"]
        assert instructions[-1] != "BSSY"


@pytest.mark.skipif(not shutil.which("nvdisasm"), reason="there is no nvdisasm")
def test_no_function_of_the_program_gains_a_yield(gate_ptx, tmp_path):
    """After a YIELD, the other lanes of a divergent warp no longer wait for these."""
    ptx = gate_tools.ptx_of(source_path("ring_sum.cu"), tmp_path, "-G", "-arch=sm_90")
    assemble(gate_ptx, ptx, tmp_path, "-arch=sm_90", "-g")
    listing = subprocess.check_output(["nvdisasm", "-c", tmp_path / "gated.cubin"], text=True)
    functions = [each for each in listing.split("\n.text.")[1:] if "YIELD" in each]
    assert {each.split(":")[0] for each in functions} == {"__iAtomicAdd", "__tilescope_reserve"}
