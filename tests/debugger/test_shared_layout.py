"""The offsets of shared variables in optimised code, against those that its code computes."""

import os
import random
import re
import shutil
import struct
import subprocess

import pytest
from loaded_cubins import build_probe, load

pytestmark = pytest.mark.skipif(not shutil.which("nvlink"), reason="needs the CUDA toolkit")


def random_module(chance, architecture, kernels=24):
    """Each kernel stores the address of each variable that it uses. Gives their names in order."""

    def declare(name, linkage=""):
        alignment = chance.choice([1, 4, 4, 4, 8, 16, 128, 1024])
        size = "" if linkage == ".extern" else chance.choice([3, 8, 8, 64, 64, 100])
        return f"{linkage} .shared .align {alignment} .b8 {name}[{size}];\n"

    linkages = {
        "g0": "",
        "g1": ".visible",
        "g2": "",
        "g3": ".weak",
        "e0": ".extern",
        "e1": ".extern",
    }
    text = f'.version 8.8\n.target {architecture}\n.address_size 64\n.file 1 "a.cu"\n'
    text += "".join(declare(*each) for each in linkages.items())
    uses = {}
    for kernel in (f"k{n}" for n in range(kernels)):
        own = [f"{kernel}_{n}" for n in range(chance.randrange(6))]
        names = own + chance.sample(sorted(linkages), chance.choice([0, 0, 1, 3]))
        chance.shuffle(names)
        text += f".visible .entry {kernel}(.param .u64 out) {{\n.reg .b32 %r;\n.reg .b64 %rd;\n"
        text += "".join(map(declare, own)) + ".loc 1 1 1\nld.param.u64 %rd, [out];\n"
        if len(names) > 2 and chance.random() < 0.3:
            text += f"mov.u32 %r, {names.pop()};\n"  # ptxas finds that this one is dead.
        for n, name in enumerate(names):
            text += f"mov.u32 %r, {name};\nst.volatile.global.u32 [%rd+{4 * n}], %r;\n"
        text += "ret;\n}\n"
        uses[kernel] = names
    return text, uses


def stored_by(code):
    """Runs a kernel's few kinds of instruction, for the first tile of a cluster."""
    registers, stored = {}, []

    def value(word):
        return int(word, 16) if word.startswith("0x") else registers.get(word.split(".")[0], 0)

    for name, text in re.findall(r"\*/\s+([A-Z][\w.]*) (.*?) ;", code):
        to, *operands = text.split(", ")
        if name.startswith("STG"):
            stored.append(value(operands[0]))
        elif name.startswith("IMAD"):
            registers[to] = value(operands[0]) * value(operands[1]) + value(operands[2])
        elif name.startswith("HFMA2"):  # Another way to load a constant.
            (registers[to],) = struct.unpack(">I", struct.pack(">ee", *map(float, operands[2:])))
        elif "LEA" in name:
            registers[to] = value(operands[1])
        else:
            registers[to] = sum(map(value, operands))
    return stored


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
@pytest.mark.parametrize("is_linked", [False, True])
def test_offsets_are_those_of_the_code(tmp_path, architecture, is_linked):
    chance = random.Random(os.environ.get("TILESCOPE_SEED", "1"))
    text, uses = random_module(chance, architecture)
    (tmp_path / "a.ptx").write_text(text)
    steps = ["ptxas -lineinfo a.ptx -o a.cubin"]
    if is_linked:
        steps = ["ptxas -lineinfo -c a.ptx -o part.cubin", "nvlink part.cubin -o a.cubin"]
    for step in steps:
        subprocess.run([*step.split(), f"-arch={architecture}"], cwd=tmp_path, check=True)
    listing = subprocess.check_output(["nvdisasm", "-c", tmp_path / "a.cubin"], text=True)
    right = {
        (kernel, name): offset
        for kernel, code in re.findall(r"(?s)\n\.text\.(\w+):(.*?)EXIT", listing)
        for name, offset in zip(uses[kernel], stored_by(code), strict=True)
    }
    load(tmp_path / "a.cubin")
    probe = [build_probe("probe_shared", tmp_path), tmp_path / "a.cubin"]
    lines = map(str.split, subprocess.check_output(probe, text=True).splitlines())
    found = {(kernel, name): int(offset) for kernel, name, offset in lines}
    placed = {key: found[key] for key in right if found[key] >= 0}
    print(len(placed), "of", len(right))
    assert placed == {key: right[key] for key in placed}
    # Linked code does not prove every offset, least of all for older GPUs.
    share = 1 if not is_linked else 0.9 if architecture == "sm_90" else 0.4
    assert len(placed) >= share * len(right)
