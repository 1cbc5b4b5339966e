"""Gates leave ptxas's arithmetic as it was, and stay within their registers."""

import collections
import re
import shutil
import subprocess

import gate_tools
import pytest

from harness import source_path

pytestmark = pytest.mark.skipif(
    not (shutil.which("nvcc") and shutil.which("nvdisasm")), reason="there is no nvcc or nvdisasm"
)
# In the others, ptxas computes some values a second time for a gate to read.
KERNELS = ["origins", "doubles", "fused", "outer", "half_pairs", "approximate"]


def sums_in(ptx, folder):
    """A product that is no longer fused turns a multiply-add into an addition."""
    cubin = folder / "code.cubin"
    command = ["ptxas", "-c", "-arch=sm_90", ptx, "-o", cubin]
    subprocess.run(command, check=True)
    listing = subprocess.check_output(["nvdisasm", "-c", cubin], text=True)
    sums = {}
    for kernel in KERNELS:
        code = listing[listing.index(f"\n.text.{kernel}:") :].split("//-----")[0]
        # With -RZ they only load a constant, or multiply.
        found = re.findall(r"\b([FD]FMA|[FD]ADD|HFMA2|HADD2)\b(?![^;]*-RZ)", code)
        sums[kernel] = collections.Counter(found)
    return sums


@pytest.mark.parametrize("flag", ["-O3", "--use_fast_math", "-fmad=false"])
def test_the_same_products_are_fused(tmp_path, flag):
    ptx = gate_tools.ptx_of(source_path("floats.cu"), tmp_path, "-arch=sm_90", flag)
    gated, gate_ptx = tmp_path / "gated.ptx", gate_tools.build(tmp_path, "gate_ptx")
    gated.write_bytes(subprocess.check_output([gate_ptx, ptx, "nan", "inf", "write", "read"]))
    plain = sums_in(ptx, tmp_path)
    assert plain["fused"] == {"FFMA": 2, "FADD": 1}
    assert plain["half_pairs"] == {"HFMA2": 1}
    assert sums_in(gated, tmp_path) == plain


def test_a_called_function_obeys_the_kernels_register_limit(tmp_path):
    names = [f"v{i}" for i in range(50)]
    loads = "".join(f"float {name} = x[{i}];" for i, name in enumerate(names))
    sums = "".join(f"s = s * {name} + {name};" for name in names)
    source = tmp_path / "hungry.cu"
    source.write_text(
        f"__device__ float f(float* x) {{ {loads} float s = 0; {sums} return s; }}\n"
        "__global__ void k(float* x) { x[0] = f(x); }\n"
    )
    ptx = gate_tools.ptx_of(source, tmp_path, "-arch=sm_90", "-G")
    gated, gate_ptx = tmp_path / "gated.ptx", gate_tools.build(tmp_path, "gate_ptx")
    gated.write_bytes(subprocess.check_output([gate_ptx, ptx, "nan"]))
    subprocess.run(
        ["ptxas", "-c", "-g", "-arch=sm_90", gated, "-o", "a.o"], cwd=tmp_path, check=True
    )
    command = ["nvlink", "-v", "-g", "-arch=sm_90", "a.o", "-o", "a.cubin"]
    linked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "used 64 registers" in linked.stdout + linked.stderr
