"""The rows of operands on which each form is tried: edge values, and then seeded random ones.

Forms with the same kinds of operands get the same rows, so that their results compress well.
A change here needs a new recording.
"""

import functools
import itertools
import random
import struct

# The widths of the exponent and of the fraction.
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
# Powers of two at which some narrower type, or some function, reaches a limit.
LIMITS = [-150, -149, -134, -133, -127, -126, -25, -24, -17, -16, -14, -10, -9, -6, -1]
LIMITS += [7, 8, 9, 15, 16, 23, 24, 31, 32, 52, 63, 64, 126, 127, 128]
COUNTS = [0, 1, 8, 31, 32, 64, 255, 7, 15, 16, 17, 24, 33, 63, 65, 256, 257, 288]
COUNTS += [0x10001, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]
CUBED, PAIRED = 7, 22


def float_edges(exponent, fraction):
    """The most telling come first, because only those are tried in every combination."""
    sign, least = 1 << exponent + fraction, 1 << fraction
    bias = (1 << exponent - 1) - 1
    one, infinity, quiet = bias * least, (2 * bias + 1) * least, least >> 1
    edges = [0, sign, one, sign | one, infinity, infinity | quiet | 5, sign | infinity | 3]
    edges += [sign | infinity, sign | infinity | quiet | 9, 1, sign | least - 1, least, least + 1]
    edges += [sign | least, one - 1, one - 2, one + 1, infinity - 1, sign | infinity - 1]
    edges += [one - least, one + least + quiet, infinity | quiet - 9]
    edges += [sign - 1, infinity | quiet, sign | 1, quiet, least - 1]
    for power in LIMITS:
        if -bias < power <= bias:
            bits = (bias + power) * least
            edges += [bits, bits - 1, bits + 1, sign | bits, sign | bits + 1]
    # Ties, among them those above the greatest numbers of e4m3, e5m2 and f16.
    for value in (1.5, 2.5, 127.5, 255.5, 448.0, 464.0, 480.0, 57344.0, 61440.0, 65504.0, 65520.0):
        (double,) = struct.unpack("<Q", struct.pack("<d", value))
        bits = (double >> 52 - fraction) - (1023 - bias) * least
        edges += [bits, bits + 1, sign | bits]
    return edges


def random_float(exponent, fraction, bits):
    bias = (1 << exponent - 1) - 1
    near = [bits(exponent), bits(3), bias + bits(6) - 28, bias + bits(5) - 16]
    power = near[bits(2)] if bits(1) else bias + bits(3) - 4
    # A short fraction makes ties and exact results, and its neighbours just miss them.
    dropped = bits(16) % fraction if bits(2) else 0
    digits = (bits(fraction) >> dropped << dropped) + [0, 0, 1, -1][bits(2)]
    return (bits(1) << exponent | power % (1 << exponent)) << fraction | digits % (1 << fraction)


def integer_edges(width):
    top, half = 1 << width - 1, 1 << width // 2
    edges = [0, 1, -1, top, top - 1, half, -2, 2, 3, -7, top + 1, half - 1, -half, half >> 1]
    edges += [0x7F, 0x80, 0xFF, 0x800000, 0xFFFFFF, 0x80FF7F01807F01FF, 0x7FFF8000, top // 3]
    for power in (7, 8, 11, 15, 16, 24, 31, 32, 53):
        edges += [sign * ((1 << power) + step) for sign in (1, -1) for step in (-1, 0, 1, 3)]
    edges += [65519, 65520, (1 << 30) + (1 << 22) + 1, (1 << 62) + (1 << 38) + 1]
    return [edge % (1 << width) for edge in edges]


def random_integer(width, bits):
    value = bits(width) >> (bits(8) % width if bits(1) else 0)
    return (-value if bits(1) else value) % (1 << width)


@functools.lru_cache(maxsize=None)
def values_of(kind):
    """The edge values, and a function that makes a random value from a source of bits."""
    if kind == "pred":
        return [0, 1], lambda bits: bits(1)
    if kind == "count":
        return COUNTS, lambda bits: bits(5 + bits(1))
    if kind == "position":
        return [0, 31, 1, 16, 7, 30, 15], lambda bits: bits(5)
    if kind == "step":
        return [0, 1, 2, 0xFFFFFFFF, 0xFFFFFFFE, 32, 0xFFFFFFE0], lambda b: (b(4) - 8) % (1 << 32)
    if kind in ("e4m3x2", "e5m2x2"):
        return [byte << 8 | byte ^ 0x55 for byte in range(256)], lambda bits: bits(16)
    if kind in FLOATS:
        return float_edges(*FLOATS[kind]), functools.partial(random_float, *FLOATS[kind])
    if kind.endswith("x2"):
        edges, make = values_of(kind[:-2])
        pairs = [edges[(index + 3) % PAIRED] << 16 | edge for index, edge in enumerate(edges)]
        return pairs, lambda bits: make(bits) << 16 | make(bits)
    width = max(int(kind[1:]), 16)
    return integer_edges(width), functools.partial(random_integer, width)


@functools.lru_cache(maxsize=None)
def rows_of(kinds):
    """Their number is a multiple of 64."""
    bits = random.Random(len(kinds)).getrandbits
    edges, makers = zip(*map(values_of, kinds))
    rows = list(itertools.product(*(each[: PAIRED if kinds[1:] else None] for each in edges[:2])))
    if len(kinds) > 2:
        rows += [row[:2] for row in rows if kinds[2] == "pred"]
        rows += itertools.product(*(each[:CUBED] for each in edges[:3]))
    for index, row in enumerate(rows):
        rest = edges[len(row) :]
        rows[index] += tuple(
            each[bits(16) % len(each[: PAIRED if bits(1) else 2])] for each in rest
        )
    for _ in range(192 + -len(rows) % 64):
        rows.append(tuple(make(bits) for make in makers))
    return rows


@functools.lru_cache(maxsize=None)
def packed_rows(kinds):
    """Each operand takes 8 bytes."""
    return b"".join(struct.pack(f"<{len(kinds)}Q", *row) for row in rows_of(kinds))
