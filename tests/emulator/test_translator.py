"""Random programs, which must compute on the emulator what they compute on the host.

They have more live values than the CPU has registers, across loops, calls and barriers.
"""

import os
import random
import subprocess

import pytest

from harness import BUILD, emulated

INTEGERS = ["unsigned", "uint64_t", "unsigned short", "unsigned char", "int", "int64_t", "short"]
HEAD = """#include <cmath>
#include <cstdint>
#include <cstdio>
#define BOTH __host__ __device__
#ifdef __CUDA_ARCH__
#define MEET __syncthreads()
#define RUNTIME(x) __brev(__brev(x))
#else
#define MEET
#define RUNTIME(x) (unsigned)(x)
#endif
struct Mixed { char c; double d; short s[5]; };
BOTH __noinline__ Mixed turn(Mixed m, char c, float f) {
    m.s[c & 3] += m.c, m.d = -m.d + f, m.c = c;
    return m;
}
BOTH __noinline__ unsigned down(unsigned n) { return n < 2 ? n : down(n / 2) * 3 + down(n / 3); }
BOTH __noinline__ unsigned twice(unsigned n) { return 2 * n; }
"""
TAIL = """
template <int N> __global__ void kernel(uint64_t *out) { out[threadIdx.x] = f<N>(threadIdx.x); }
template <int N> void check(uint64_t *out) {
    kernel<N><<<1, 40>>>(out);
    int wrong = cudaDeviceSynchronize();
    for (int t = 0; t < 40; t++)
        wrong += out[t] != f<N>(t);
    putchar(wrong ? 'x' : '.');
    if constexpr (N)
        check<N - 1>(out);
}
int main() {
    uint64_t *out;
    cudaMallocManaged(&out, 320);
    check<COUNT - 1>(out);
}
"""


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.types = [self.random.choice(INTEGERS) for _ in range(14)]

    def pick(self, *choices):
        return self.random.choice(choices)

    def integer(self):
        return f"i{self.random.randrange(len(self.types))}"

    def real(self):
        return f"r{self.random.randrange(18)}"

    def condition(self):
        of = self.pick(self.integer, self.real)
        return f"{of()} {self.pick('<', '<=', '>', '==', '!=', '>=')} {of()}"

    def assignment(self):
        a, b, to = self.integer(), self.integer(), self.integer()
        x, y, real = self.real(), self.real(), self.real()
        wide = self.pick("(unsigned)", "(uint64_t)")
        return self.pick(
            f"{to} = {wide}{a} {self.pick(*'+-*&|^')} {wide}{b};",
            f"{to} += {wide}{a} * {wide}{b} + {self.random.getrandbits(self.pick(7, 40))}u;",
            f"{to} ^= {a} >> ({b} & 15) ^ {wide}{b} << ({a} & 31);",
            f"{to} = {a} {self.pick(*'/%')} ({self.pick(f'({b} & 1023) + 1', 7, -5)});",
            f"{to} = {self.condition()} ? {a} : {b};",
            f"{to} = RUNTIME({a}) + (int){x};",
            f"{to} ^= ({a} & 1 ? down : twice)({b} & 63);",
            f"cells[{a} & 7] = {b}, {to} += (unsigned)cells[{b} & 7];",
            f"m = turn(m, {a}, {x}), {to} ^= m.s[{b} & 3];",
            f"{real} = {x} / 3 {self.pick(*'+-')} (short){a};",
            f"{real} = fma((double){x}, 0.25, (double){y}) / 2;",
            f"{real} = {self.condition()} ? -{x} : sqrt(fabs((double){y}));",
            f"{real} = {x} * 0.7f;",
        )

    def block(self, depth, is_uniform):
        return "{" + "\n".join(self.statement(depth, is_uniform) for _ in range(4)) + "}"

    def statement(self, depth, is_uniform):
        kind = self.random.randrange(9) if depth else None
        if kind == 0:
            return (
                f"if ({self.condition()}) {self.block(depth - 1, False)} "
                f"else {self.block(depth - 1, False)}"
            )
        if kind == 1:
            return f"for (int n = {self.integer()} & 7; n--;) {self.block(depth - 1, False)}"
        if kind == 2:
            return f"for (int n = 0; n < 3 + (t >> 20); n++) {self.block(depth - 1, is_uniform)}"
        if kind == 3:
            cases = "".join(f"case {n}: {self.assignment()} break;" for n in range(7))
            return f"switch ({self.integer()} & 7) {{ {cases} }}"
        return "MEET;" if kind == 4 and is_uniform else self.assignment()

    def text(self, number):
        lines = [f"template <> BOTH uint64_t f<{number}>(int t) {{"]
        lines += ["int cells[8] = {}; Mixed m = {};"]
        lines += [
            f"{kind} i{n} = t * {self.random.getrandbits(31)}u + {n};"
            for n, kind in enumerate(self.types)
        ]
        lines += [f"{self.pick('float', 'float', 'double')} r{n} = t - {n};" for n in range(18)]
        lines += [self.block(2, True) for _ in range(3)]
        lines += ["uint64_t sum = (int64_t)m.d;"]
        lines += [f"sum = sum * 31 + i{n};" for n in range(len(self.types))]
        lines += [f"sum = sum * 31 + (int64_t)(r{n} * 4096.0);" for n in range(18)]
        return "\n".join([*lines, "return sum; }\n"])


COUNT = int(os.environ.get("TILESCOPE_RANDOM_PROGRAMS", "6"))


@pytest.mark.parametrize("build", ["-G", "-lineinfo"])
def test_random_programs(tmp_path, build):
    source = tmp_path / "programs.cu"
    programs = "".join(Program(seed).text(seed) for seed in range(COUNT))
    source.write_text(f"{HEAD}template <int> BOTH uint64_t f(int);\n{programs}{TAIL}")
    program = emulated(source, build, "-w", "-fmad=false", f"-DCOUNT={COUNT}")
    for lines in ({}, {"TILESCOPE_LINES": "1"}):
        printed = subprocess.check_output([program], env={**os.environ, **lines}, timeout=120)
        assert printed.decode() == "." * COUNT


def test_a_register_of_an_unknown_type_only_makes_its_instructions_unknown(tmp_path):
    source, library = tmp_path / "wide.ptx", tmp_path / "wide.so"
    source.write_text(
        ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry wide() {\n"
        ".reg .b80 %wide; .reg .b32 %r;\natom.add.u32 %r, [%wide+4], 1;\nret;\n}\n"
    )
    subprocess.run([BUILD / "tilescope", "translate", source, library], check=True)
    assert b"%wide" in library.read_bytes()
