"""Random expressions, and a program in which a compiler works them out.

The variables are those of tile 0 in kernels/values.cu. TILESCOPE_SEED picks other expressions.
"""

import math
import os
import random
import struct
import subprocess

from harness import CACHE

SEED = int(os.environ.get("TILESCOPE_SEED", "1"))
THREADS = 43
INTEGERS = ["t", "c", "uc", "sh", "us", "u", "ull", "ll", "(t>5)", "colour", "limit", "*in_local"]
INTEGERS += ["particle.kind", "particle.spin", "particle.cell[1]", "threadIdx.y", "0", "1", "3"]
INTEGERS += ["31", "-1", "7u", "5l", "0x80000000", "4294967296", "2147483647", "'a'", "BLUE"]
REALS = ["f", "d", "position.y", "*in_shared", "0.5", "2.5f", "1e30", "(float)h", "(float)bf"]
CASTS = ["char", "unsigned char", "short", "int", "unsigned", "long", "unsigned long", "bool"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!=", "&&", "||"]

PROGRAM = """
#if !defined(__clang__) && !defined(__NVCC__)
#pragma GCC optimize("wrapv")
#endif
#include <cmath>
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
enum Colour { RED, GREEN, BLUE = 7 };
struct Particle { short cell[3]; unsigned kind : 3; int spin : 4; };
struct Cell { char kind; long long bits; };
template <class T> __device__ Cell cell(T x) { return {T(-1) < T(0) ? 'q' : 'Q', (long long)x}; }
__device__ Cell cell(Colour x) { return {'q', x}; }
__device__ Cell cell(bool x) { return {'?', x}; }
__device__ Cell cell(float x) { return {'f', __float_as_int(x)}; }
__device__ Cell cell(double x) { return {'d', __double_as_longlong(x)}; }
__global__ void work_out(Cell *cells) {
    __shared__ float grid[9][5];
    int t = threadIdx.x + 5 * (threadIdx.y + 3 * threadIdx.z);
    const int limit = 40;
    char c = t * 9 - 100;
    unsigned char uc = t * 11;
    short sh = t * -700;
    unsigned short us = t * 1400;
    unsigned u = 4000000000u + t * 9000000u;
    long long ll = (t - 20) * 3000000007ll;
    unsigned long long ull = ~0ull - t;
    float f = t == 3 ? nanf("") : t == 4 ? INFINITY : t == 5 ? -INFINITY : (t - 10) * 0.1f;
    double d = (t - 7) / 3.0;
    Colour colour = t % 3 == 0 ? RED : t % 3 == 1 ? GREEN : BLUE;
    __half h = __float2half(t * 0.25f);
    __nv_bfloat16 bf = __float2bfloat16(t * -2.0f);
    float3 position = make_float3(t, t * 2, t * 3);
    int local[4] = {2 * t, 3 * t, 5 * t, 7 * t};
    Particle particle = {{10, (short)t, 30}, t & 7u, t % 16 - 8};
    float *in_shared = &grid[t / 5][t % 5];
    int *in_local = &local[t & 3];
    *in_shared = t * 0.5f;
    __syncthreads(); // READY
    Cell *next = cells + t * COUNT;
    STATEMENTS
}
int main() {
    static Cell found[45 * COUNT], *cells;
    cudaMalloc(&cells, sizeof found);
    work_out<<<1, dim3(5, 3, 3)>>>(cells);
    int error = cudaMemcpy(found, cells, sizeof found, cudaMemcpyDeviceToHost);
    for (Cell each : found)
        printf("%c %lld\\n", each.kind, each.bits);
    return error;
}
"""
READY = next(n for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("READY"))


def integer(rng, depth):
    """None has a result that C++ leaves open, but for a signed number that wraps."""
    if not depth or rng.random() < 0.15:
        return rng.choice(INTEGERS)
    a, b, x = integer(rng, depth - 1), integer(rng, depth - 1), real(rng, depth - 1)
    cast = rng.choice(["int", "unsigned", "long long", "unsigned long long"])
    return rng.choice(
        [
            f"({a} {rng.choice('+-*&|^')} {b})",
            f"({a} {rng.choice('/%')} {rng.choice(['', '-'])}(({b} & 63) + 2))",
            f"({a} {rng.choice('+-*')} {b} {rng.choice('+*&|')} t)",
            f"({a} {rng.choice(['<<', '>>'])} ({b} & 31))",
            f"({number(rng, depth - 1)} {rng.choice(COMPARISONS)} {number(rng, depth - 1)})",
            f"{rng.choice('-~!+')}({a})",
            f"({rng.choice(CASTS)})({a})",
            f"({rng.choice(CASTS)})fmin(fabs((double){x}), 100.5)",
            f"({number(rng, depth - 1)} ? {a} : {b})",
            f"{rng.choice(['local', '((unsigned char *)local)', '((short *)grid)'])}[{a} & 3]",
            f"sizeof(({a}) + {number(rng, depth - 1)})",
            f"{rng.choice(['min', 'max'])}(({cast})({a}), ({cast})({b}))",
            f"abs((short)({a}) + 0)",
            f"(bool){rng.choice(['isnan', 'isinf', 'isfinite'])}({x})",
        ]
    )


def real(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(REALS)
    a, b = real(rng, depth - 1), number(rng, depth - 1)
    narrow = rng.choice(["__float2half", "__float2bfloat16"])
    return rng.choice(
        [
            f"({a} {rng.choice('+-*/')} {b})",
            f"({b} {rng.choice('+-*/')} {a})",
            f"-({a})",
            f"({rng.choice(['float', 'double'])})({b})",
            f"({integer(rng, depth - 1)} ? {b} : {a})",
            f"grid[{integer(rng, depth - 1)} & 7][t % 5]",
            f"{rng.choice(['sqrtf', 'fabsf', 'floorf', 'rintf', 'roundf'])}({b})",
            f"{rng.choice(['fminf', 'fmaxf'])}({a}, {b})",
            f"(float)({narrow}({a}) {rng.choice('+-*')} {narrow}({b}))",
        ]
    )


def number(rng, depth):
    return rng.choice([integer, integer, real])(rng, depth)


# What C++ leaves open, so that only a GPU can tell.
OPEN = [
    *(f"({to})({x})" for x in ("f * 1e10f", "f * 1e30", "f * 1e5f") for to in ("int", "unsigned")),
    *(f"({to})(f * 1e4f)" for to in ("char", "unsigned char", "short", "unsigned short")),
    *(f"({to})(f * 1e20f)" for to in ("long", "unsigned long")),
    *(f"({to})__float2half(f * 3e4f)" for to in ("int", "short", "unsigned short", "long long")),
    *(f"{x} {shift} (t * 3 - 9)" for x in ("sh", "u", "ll", "ull") for shift in ("<<", ">>")),
    "1 / fminf(0.0f * t, -0.0f * t)",
    "1 / fmaxf(-0.0f * t, 0.0f * t)",
    "min(-t, u)",
    "max(f, d)",
    "f * f + f",
]


def some_expressions(count):
    rng = random.Random(SEED)
    return [number(rng, 3) for _ in range(count)]


def source_for(expressions, name):
    statements = "\n    ".join(f"*next++ = cell({each});" for each in expressions)
    path = CACHE / "expressions" / f"{name}.cu"
    path.parent.mkdir(parents=True, exist_ok=True)
    text = PROGRAM.replace("COUNT", str(len(expressions))).replace("STATEMENTS", statements)
    if not path.exists() or path.read_text() != text:
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(text)
        draft.rename(path)
    return path


def as_in_json(kind, bits):
    value = struct.unpack_from(kind, struct.pack("q", int(bits)))[0]
    if kind in "fd" and not math.isfinite(value):
        return str(value)
    return float(f"{value:.9g}") if kind == "f" else value


def check_against(program, expressions, debugger, options="", step=1):
    """Gives the number of cells that the debugger had to read."""
    lines = subprocess.check_output([program], text=True, timeout=60).splitlines()
    cells = [as_in_json(*line.split()) for line in lines]
    slow, threads = 0, f"0-{THREADS - 1}:{step}"
    for first in range(0, len(expressions), 40):
        some = expressions[first : first + 40]
        table = debugger.json(f"watch {options} --thread {threads} -- {', '.join(some)}")
        slow += sum(table["by_debugger"])
        for t, row in zip(range(0, THREADS, step), table["rows"], strict=True):
            theirs = cells[t * len(expressions) + first :]
            for expression, ours, true in zip(some, row["values"], theirs, strict=False):
                if isinstance(true, float) and isinstance(ours, int):
                    ours = float(ours)
                assert (type(ours), ours) == (type(true), true), (expression, t)
    return slow
