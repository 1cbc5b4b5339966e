"""Finds the rows in which the emulator differs from the GPU by more than it may."""

import math
import struct

from oracle.forms import width_of
from oracle.kernels import columns_of
from oracle.operands import FLOATS, rows_of

# The relative errors that the PTX manual allows, as powers of two. An ulp is at most 2 ** -23.
RELATIVE = {
    "rcp.f32": -23,
    "div.f32": -22,
    "sqrt.f32": -23,
    "rsqrt.f32": -22.9,
    "ex2.f32": -22,
    "lg2.f32": -22,
    "tanh.f32": -11,
    "ex2.f16": -9.9,
    "ex2.bf16": -7,
}
ABSOLUTE = {"tanh.f16": -10.987, "tanh.bf16": -8}


def number_of(bits, kind):
    if kind == "bf16":
        bits, kind = bits << 16, "f32"
    code = {"f16": "<e", "f32": "<f", "f64": "<d"}[kind]
    return struct.unpack(code, bits.to_bytes(struct.calcsize(code), "little"))[0]


def allowed_error(opcode, kind, operand, result):
    name = f"{opcode.split('.')[0]}.{kind}"
    if name in ("sin.f32", "cos.f32"):
        turns = abs(operand) / (2 * math.pi)
        return 2**-20.5 if turns <= 1 else 2**-14.7 if turns <= 50 else 2
    if name in ABSOLUTE:
        return 2 ** ABSOLUTE[name]
    if name == "lg2.f32" and 0.5 < operand < 2:
        return 2**-22
    if kind == "f64":  # The manual gives no figure. With .ftz, a result has only 20 bits.
        return abs(result) * 2 ** (-19 if ".ftz" in opcode else -51)
    return abs(result) * 2 ** RELATIVE[name]


def is_close(opcode, kind, operand, ours, theirs):
    """The bounds are from the true value, which the emulator has rounded."""
    if kind.endswith("x2"):
        halves = zip(*(divmod(bits, 1 << 16) for bits in (operand, ours, theirs)))
        return all(is_close(opcode, kind[:-2], *half) for half in halves)
    if ours == theirs:
        return True
    operand, ours, theirs = (number_of(bits, kind) for bits in (operand, ours, theirs))
    if not math.isfinite(ours - theirs) or ours == theirs:
        return False
    exponent, fraction = FLOATS[kind]
    least = 2.0 ** (2 - 2 ** (exponent - 1) - fraction)
    rounding = max(abs(ours) * 2 ** -(fraction + 1), least)
    return abs(ours - theirs) <= allowed_error(opcode, kind, operand, theirs) + rounding


def differences(form, ours, theirs):
    if ours == theirs:
        return
    opcode, rows = form.code.split()[0], rows_of(form.operands)
    is_approximate = ".approx" in opcode or ".full" in opcode
    for kind, (offset, size) in zip(form.results, columns_of(form)):
        for index, row in enumerate(rows):
            at = offset + index * size
            got, wanted = (
                int.from_bytes(each[at : at + size], "little") for each in (ours, theirs)
            )
            if got != wanted and not (
                is_approximate and is_close(opcode, kind, row[0], got, wanted)
            ):
                operands = ", ".join(f"{value:x}" for value in row)
                yield f"{operands} gives {got:0{width_of(kind) // 4}x}, not {wanted:x}"
