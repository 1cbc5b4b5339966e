#!/usr/bin/env python3
"""Times parsing and gating 100,000 lines of PTX, all of them code."""

import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import gate_tools
from figures import Figures

LINES = 100_000
STATEMENTS = 45  # In each kernel. Each is a line of source that needs five gates.
# With so many more instructions each, there is a gate for eight lines, as in train.cu.
USUAL_PADDING = 29
STATEMENT = """.loc 1 {line} 3
cvt.s64.s32 %rd{a}, %r0;
shl.b64 %rd{b}, %rd{a}, 2;
add.s64 %rd{c}, %rd0, %rd{b};
ld.f32 %f{a}, [%rd{c}];
mul.f32 %f{b}, %f{a}, %f0;
add.f32 %f{c}, %f{a}, %f{b};
st.f32 [%rd{c}], %f{c};
$L__tmp{line}:
add.s32 %r{a}, %r0, 1;
mov.b32 %r{b}, %r{a};
"""
KERNEL = """.visible .entry k{number}(.param .u64 x)
{{
.reg .b32 %r<200>; .reg .f32 %f<200>; .reg .b64 %rd<200>;
.loc 1 1 0
ld.param.u64 %rd0, [x];
{body}ret;
}}
"""


def module(target, padding):
    body = "".join(
        STATEMENT.format(line=i + 2, a=3 * i + 1, b=3 * i + 2, c=3 * i + 3)
        + "add.s32 %r199, %r0, 1;\n" * padding
        for i in range(STATEMENTS)
    )
    kernels = [KERNEL.format(number=i, body=body) for i in range(LINES // body.count("\n"))]
    return f'.version 8.8\n.target {target}\n.address_size 64\n.file 1 "a.cu"\n{"".join(kernels)}'


def gate_modules(figures):
    with tempfile.TemporaryDirectory() as folder:
        program, ptx = gate_tools.build(folder, "gate_ptx"), Path(folder, "module.ptx")
        for work, target, wish, padding in [
            ("every gate, -G", "sm_90, debug", "every", USUAL_PADDING),
            ("every gate, -G, dense", "sm_90, debug", "every", 0),
            ("a write catch, optimised", "sm_90", "write", USUAL_PADDING),
        ]:
            ptx.write_text(module(target, padding))
            said = [
                subprocess.run([program, ptx, wish], capture_output=True, check=True).stderr.split()
                for _ in range(3)
            ]
            seconds = min(float(words[3]) for words in said)
            figures.add(work, seconds, note=f"({int(said[0][0])} gates)")


if __name__ == "__main__":
    Figures().run(gate_modules)
