"""A gated cubin, linked as the driver links it, has the frames and variables of the plain one."""

import shutil
import subprocess

import gate_tools
import pytest
from loaded_cubins import build_probe, load

from harness import source_path

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")

PROBES = ("add_gates", "mend_linked", "probe_variables")
PTXAS = ["ptxas", "-arch=sm_90", "-g", "--dont-merge-basicblocks", "--return-at-end"]


def found_in_both(source, folder, probes):
    def run(name, *words, **options):
        return subprocess.check_output([probes[name], *words], **options)

    ptx = gate_tools.ptx_of(source, folder, "-G", "-arch=sm_90")
    plain, gated, part = (folder / name for name in ("plain.cubin", "gated.cubin", "part.cubin"))
    subprocess.run([*PTXAS, ptx, "-o", plain], check=True)
    ptx.write_bytes(run("add_gates", input=ptx.read_bytes()))
    subprocess.run([*PTXAS, "-c", ptx, "-o", part], check=True)
    subprocess.run(["nvlink", "-arch=sm_90", "-g", part, "-o", gated], check=True)
    gated.write_bytes(run("mend_linked", gated))
    load(plain)
    load(gated)
    found = run("probe_variables", plain, "assigned"), run("probe_variables", gated)
    return [set(each.decode().splitlines()) for each in found]


def test_each_line_keeps_its_frame_and_its_variables(tmp_path):
    probes = {name: build_probe(name, tmp_path) for name in PROBES}
    plain, gated = found_in_both(source_path("undisturbed.cu"), tmp_path, probes)
    assert {"frame", "narrow", "gid"} <= {each.split()[2] for each in plain}
    assert not plain - gated
