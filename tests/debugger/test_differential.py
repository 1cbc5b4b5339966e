"""Random expressions, compiled, against `print` in every thread. TILESCOPE_SEED picks others."""

import os
import random
import re

import pytest

SEED = int(os.environ.get("TILESCOPE_SEED", "1"))
INTEGERS = [
    "t",
    "gid",
    "c",
    "uc",
    "sh",
    "us",
    "u",
    "ull",
    "ll",
    "colour",
    "limit",
    "epoch",
    "particle.kind",
    "particle.spin",
]
INTEGERS += ["origin.cell[2]", "*in_local", "threadIdx.y", "blockIdx.z", "only_even", "result"]
INTEGERS += [
    "0",
    "1",
    "3",
    "31",
    "-1",
    "7u",
    "5l",
    "0x80000000",
    "4294967296",
    "2147483647",
    "'a'",
    "true",
]
REALS = [
    "f",
    "d",
    "scale",
    "position.y",
    "*in_shared",
    "*in_global",
    "*nowhere",
    "0.5",
    "2.5f",
    "1e30",
    "(float)h",
    "(double)bf",
]
CASTS = ["char", "unsigned char", "short", "int", "unsigned", "long", "unsigned long", "bool"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!=", "&&", "||"]
# cuda-gdb misreads these for threads inside a callee; test_watch.py checks their true values.
MISREAD = re.compile(r"\b(ll|ull|d|in_\w+|nowhere)\b")

PRINT_EVERYWHERE = """
result = []
for t in range(43):
    gdb.execute(f"cuda thread ({t % 5},{t // 5 % 3},{t // 15})", to_string=True)
    gdb.execute(f"frame {2 * (t & 1)}", to_string=True)
    row = []
    for expression in EXPRESSIONS:
        try:
            row.append(gdb.execute(f"output {expression}", to_string=True))
        except gdb.error:
            row.append("<error>")
    result.append(row)
"""


def integer(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(INTEGERS)
    a, b = integer(rng, depth - 1), integer(rng, depth - 1)
    return rng.choice(
        [
            f"({a} {rng.choice('+-*/%&|^')} {b})",
            f"({a} {rng.choice('+-*')} {b} {rng.choice('+*&|')} t)",
            f"({a} {rng.choice(['<<', '>>'])} ({b} & 15))",
            f"({number(rng, depth - 1)} {rng.choice(COMPARISONS)} {number(rng, depth - 1)})",
            f"{rng.choice('-~!+')}({a})",
            f"({rng.choice(CASTS)})({rng.choice([a, 'd', 'position.z'])})",
            f"({number(rng, depth - 1)} ? (int)({a}) : (int)({b}))",
            f"{rng.choice(['local', 'primes', '(primes + 2)'])}[{a} & 3]",
        ]
    )


def real(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(REALS)
    a = real(rng, depth - 1)
    return rng.choice(
        [
            f"({a} {rng.choice('+-*/')} {number(rng, depth - 1)})",
            f"({number(rng, depth - 1)} {rng.choice('+-*/')} {a})",
            f"-({a})",
            f"({rng.choice(['float', 'double'])})({number(rng, depth - 1)})",
            f"grid[{integer(rng, depth - 1)} & 7][t % 5]",
        ]
    )


def number(rng, depth):
    return rng.choice([integer, integer, real])(rng, depth)


def as_json(printed):
    word = printed.split("(")[0].split()[0]
    names = {"true": True, "false": False, "RED": 0, "GREEN": 1, "BLUE": 7, "-nan": "nan"}
    if word.startswith("<"):
        return None
    if word in names or word in ("nan", "inf", "-inf"):
        return names.get(word, word)
    return int(word) if re.fullmatch(r"-?\d+", word) else float(word)


@pytest.mark.parametrize("seed", range(SEED, SEED + 4))
def test_compiled_cells_equal_print(dump, seed):
    debugger, rng = dump("values"), random.Random(seed)
    debugger(f"tile focus {seed % 12}")
    compiled = 0
    for _ in range(4):
        expressions = [number(rng, 3) for _ in range(60)]
        printed = debugger.python(f"EXPRESSIONS = {expressions!r}\n{PRINT_EVERYWHERE}")
        for column, expression in enumerate(expressions):
            theirs = [as_json(row[column]) for row in printed]
            if theirs == [None] * 43:
                continue
            table = debugger.json(f"watch --frame values -- {expression}")
            compiled += table["by_debugger"] == [0]
            for t, row in enumerate(table["rows"]):
                ours = None if isinstance(row["values"][0], dict) else row["values"][0]
                if not (t & 1 and MISREAD.search(expression)):
                    assert (type(ours), ours) == (type(theirs[t]), theirs[t]), (expression, t)
    # Stepping aside is also correct, so this shows that the compiled path is the one compared.
    assert compiled > 150
