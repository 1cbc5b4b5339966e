"""The scalar instruction forms of sm_75 to sm_90 on which the emulator is compared with a GPU."""

import itertools
from typing import NamedTuple

RESULTS, OPERANDS = ("%d", "%e"), ("%a", "%b", "%c", "%f")
INTEGERS = "u16|s16|u32|s32|u64|s64"
ROUNDINGS, TO_INTEGER = "rn|rz|rm|rp", "rni|rzi|rmi|rpi"
ORDERED = "eq|ne|lt|le|gt|ge"
COMPARISONS = ORDERED + "|equ|neu|ltu|leu|gtu|geu|num|nan"


class Form(NamedTuple):
    code: str  # It is also the form's name.
    results: tuple
    operands: tuple


def spellings(pattern):
    """In a pattern, `a|b` is a choice of modifiers, and an empty choice leaves the modifier out."""
    choices = [part.split("|") for part in pattern.split(".")]
    return [".".join(filter(None, parts)) for parts in itertools.product(*choices)]


def forms(pattern, kinds, code=None):
    """`kinds` has the results, a colon and the operands.

    There T is the opcode's last modifier, D the one before it, and W a type twice as wide as T.
    """
    for opcode in spellings(pattern):
        *_, before, last = opcode.split(".")
        named = {"T": last, "D": before, "W": {"16": "b32", "32": "b64"}.get(last[1:])}
        results, operands = (
            tuple(named.get(kind, kind) for kind in side.split()) for side in kinds.split(":")
        )
        registers = ["|".join(RESULTS[: len(results)]), *OPERANDS[: len(operands)]]
        yield Form((code or "@ " + ", ".join(registers)).replace("@", opcode), results, operands)


def integer_forms():
    yield from forms(f"add|sub|div|rem|min|max.{INTEGERS}", "T: T T")
    yield from forms("add|sub.sat.s32", "T: T T")
    yield from forms("add|min|max.u16x2|s16x2", "T: T T")
    yield from forms("min|max.relu.s32|s16x2", "T: T T")
    yield from forms(f"mul.hi|lo.{INTEGERS}", "T: T T")
    yield from forms(f"mad.hi|lo.{INTEGERS}", "T: T T T")
    yield from forms("mul.wide.u16|s16|u32|s32", "W: T T")
    yield from forms("mad.wide.u16|s16|u32|s32", "W: T T W")
    yield from forms("mul24.hi|lo.u32|s32", "T: T T")
    yield from forms("mad24.hi|lo.u32|s32", "T: T T T")
    yield from forms("mad|mad24.hi.sat.s32", "T: T T T")
    yield from forms(f"sad.{INTEGERS}", "T: T T T")
    yield from forms("abs|neg.s16|s32|s64", "T: T")
    yield from forms("dp4a.u32|s32.u32|s32", "T: T T T")
    yield from forms("dp2a.lo|hi.u32|s32.u32|s32", "T: T T T")
    for number in ("3", "-5"):
        yield from forms(f"add|sub|div|rem|min|max.{INTEGERS}", "T: T", f"@ %d, %a, {number}")
        yield from forms("mul.wide.u16|s16|u32|s32", "W: T", f"@ %d, %a, {number}")


def carry_forms():
    """The last operand sets the carry, and the second result shows it."""
    for first, last in itertools.product(("add", "sub"), repeat=2):
        before = (
            "selp.u32 %t, 1, 0, {}; "
            + {
                "add": "add.cc.u32 %t, %t, 0xffffffff; ",
                "sub": "sub.cc.u32 %t, 0, %t; ",
            }[first]
        )
        after = f"; {last}c.u32 %e, 0, 0"
        types = "u32|s32|u64|s64" if first == last else "u32"
        two = before.format("%c") + "@ %d, %a, %b" + after
        three = before.format("%f") + "@ %d, %a, %b, %c" + after
        yield from forms(f"add|sub.cc.{types}", "T u32: T T pred", two)
        yield from forms(f"addc|subc.|cc.{types}", "T u32: T T pred", two)
        if first == last == "add":
            yield from forms(f"mad.hi|lo.cc.{types}", "T u32: T T T pred", three)
            yield from forms(f"madc.hi|lo.|cc.{types}", "T u32: T T T pred", three)


def bit_forms():
    yield from forms("and|or|xor.pred|b16|b32|b64", "T: T T")
    yield from forms("not.pred|b16|b32|b64", "T: T")
    yield from forms("cnot.b16|b32|b64", "T: T")
    yield from forms("popc|clz.b32|b64", "u32: T")
    yield from forms("bfind.|shiftamt.u32|s32|u64|s64", "u32: T")
    yield from forms("brev.b32|b64", "T: T")
    yield from forms("fns.b32", "T: T position step")
    yield from forms("bfe.u32|s32|u64|s64", "T: T count count")
    yield from forms("bfi.b32|b64", "T: T T count count")
    yield from forms("szext.clamp|wrap.u32|s32", "T: T count")
    yield from forms("bmsk.clamp|wrap.b32", "T: count count")
    yield from forms("shf.l|r.clamp|wrap.b32", "T: T T count")
    yield from forms("prmt.b32.|f4e|b4e|rc8|ecl|ecr|rc16", "b32: b32 b32 b32")
    for shift in ("shl.b16|b32|b64", f"shr.b16|b32|b64|{INTEGERS}"):
        yield from forms(shift, "T: T count")
        for count in (5, 32, 64):
            yield from forms(shift, "T: T", f"@ %d, %a, {count}")
    for table in (0x00, 0x01, 0x1E, 0x80, 0x96, 0xCA, 0xE8, 0xEA, 0xFF):
        yield from forms("lop3.b32", "T: T T T", f"@ %d, %a, %b, %c, {table}")
    yield from forms("lop3.or|and.b32", "T pred: T T T pred", "@ %d|%e, %a, %b, %c, 0x80, %f")
    for whole, half in (("b32", "b16"), ("b64", "b32")):
        yield from forms(f"mov.{whole}", f"T: {half} {half}", "@ %d, {%a, %b}")
        yield from forms(f"mov.{whole}", f"{half} {half}: T", "@ {%d, %e}, %a")


def video_forms():
    def video(pattern, *operand_lists):
        for operands in operand_lists:
            second = "count" if pattern.startswith("vsh") else "b32"
            kinds = f"b32: b32 {second}" + " b32" * ("%c" in operands)
            yield from forms(pattern, kinds, "@ " + operands)

    plain, third, parts = "%d, %a, %b", "%d, %a, %b, %c", "%d, %a.b1, %b.h1"
    merges = "%d.h1, %a.h0, %b.b3, %c", "%d.b2, %a.b0, %b.b2, %c"
    names = ["vadd", "vsub", "vabsdiff", "vmin", "vmax"]
    for types in ("u32.u32.u32", "s32.s32.s32", "u32.s32.u32"):
        yield from video(f"{'|'.join(names)}.{types}.|sat", plain, parts)
        yield from video(f"vadd|vsub.{types}.|sat", *merges)
        yield from video(f"vsub|vabsdiff.{types}.|sat.add|min|max", third)
        for lanes in "24":
            simd = "|".join(name + lanes for name in [*names, "vavrg"])
            yield from video(f"{simd}.{types}.|sat|add", third)
        yield from video(f"vsub2.{types}.|sat|add", "%d.h0, %a.h21, %b.h03, %c")
        yield from video(f"vsub4.{types}.|sat|add", "%d.b31, %a.b7250, %b.b1436, %c")
        yield from video(f"vmad.{types}.|po.|sat.|shr7", third)
        yield from video(f"vmad.{types}.|sat.|shr15", "%d, -%a.h0, %b.b1, %c", "%d, %a, %b, -%c")
    for types in ("u32.u32", "s32.s32", "u32.s32"):
        yield from video(f"vshl|vshr.{types}.u32.|sat.clamp|wrap", plain)
        yield from video(f"vshl|vshr.{types}.u32.clamp.add", "%d, %a.h1, %b.b0, %c")
        yield from video(f"vset.{types}.{ORDERED}", plain)
        yield from video(f"vset.{types}.lt.add|min|max", third)
        yield from video(f"vset.{types}.lt", *merges)
        yield from video(f"vset2|vset4.{types}.{ORDERED}", third)
        yield from video(f"vset2|vset4.{types}.lt.add", third)


def float_forms():
    for flags in ("|ftz.|sat.f32", "f64"):
        yield from forms(f"add|sub|mul.|{ROUNDINGS}.{flags}", "T: T T")
        yield from forms(f"fma.{ROUNDINGS}.{flags}", "T: T T T")
        yield from forms(f"mad.rn|rm.{flags}", "T: T T T")
    for flags in ("|ftz.f32", "f64"):
        yield from forms(f"div.{ROUNDINGS}.{flags}", "T: T T")
        yield from forms(f"rcp|sqrt.{ROUNDINGS}.{flags}", "T: T")
    yield from forms("div.approx|full.|ftz.f32", "T: T T")
    yield from forms("rcp|sqrt|rsqrt|sin|cos|lg2|ex2.approx.|ftz.f32", "T: T")
    yield from forms("rcp|rsqrt.approx.ftz.f64", "T: T")
    yield from forms("rsqrt.approx.f64", "T: T")
    yield from forms("tanh.approx.f32|f16|f16x2|bf16|bf16x2", "T: T")
    yield from forms("ex2.approx.f16|f16x2", "T: T")
    yield from forms("ex2.approx.ftz.bf16|bf16x2", "T: T")
    yield from forms("testp.finite|infinite|number|notanumber|normal|subnormal.f32|f64", "pred: T")
    yield from forms("copysign.f32|f64", "T: T T")
    yield from forms("min|max.f64", "T: T T")
    yield from forms("abs|neg.f64", "T: T")
    for types in ("|ftz.{}.f32|f16|f16x2", "{}.bf16|bf16x2"):
        yield from forms("abs|neg." + types.format(""), "T: T")
        yield from forms("min|max." + types.format("|NaN"), "T: T T")
        yield from forms("min|max." + types.format("|NaN.xorsign.abs"), "T: T T")
    yield from forms("add|sub|mul.|rn.|ftz.|sat.f16|f16x2", "T: T T")
    yield from forms("add|sub|mul.|rn.bf16|bf16x2", "T: T T")
    yield from forms("fma.rn.|ftz.|sat|relu.f16|f16x2", "T: T T T")
    yield from forms("fma.rn.|relu.bf16|bf16x2", "T: T T T")
    yield from forms("fma.rn.oob.|relu.f16|f16x2|bf16|bf16x2", "T: T T T")


def comparison_forms():
    yield from forms(f"setp.{ORDERED}.{INTEGERS}", "pred: T T")
    yield from forms("setp.eq|ne.b16|b32|b64", "pred: T T")
    yield from forms("setp.lo|ls|hi|hs.u16|u32|u64", "pred: T T")
    yield from forms(f"setp.{COMPARISONS}.f32|f64|f16|bf16", "pred: T T")
    yield from forms(f"setp.{COMPARISONS}.ftz.f32|f16", "pred: T T")
    yield from forms(f"setp.{COMPARISONS}.f16x2|bf16x2", "pred pred: T T")
    yield from forms("setp.lt.s32|u64|f32|f64", "pred pred: T T")
    yield from forms("setp.lt.and|or|xor.s32|f32|f16x2", "pred pred: T T pred")
    yield from forms("setp.ge.and|or|xor.u16|f64|bf16", "pred: T T pred", "@ %d, %a, %b, !%c")
    yield from forms(f"set.eq|lt.u32|s32|f32|f16|bf16.{INTEGERS}|f32|f64", "D: T T")
    yield from forms("set.eq|lt.u32|s32|f16|bf16.f16", "D: T T")
    yield from forms(f"set.{COMPARISONS}.|ftz.u32.f32", "D: T T")
    yield from forms("set.le|gtu.|ftz.u16|s16|f16.f16", "D: T T")
    yield from forms("set.le|gtu.u16|s16|u32|s32.bf16", "D: T T")
    yield from forms("set.le|gtu.|ftz.f16x2|u32|s32.f16x2", "D: T T")
    yield from forms("set.le|gtu.bf16x2|u32|s32.bf16x2", "D: T T")
    yield from forms("set.gt.and|or|xor.u32.s32|f32|f16x2", "D: T T pred")
    yield from forms(f"selp.b16|b32|b64|{INTEGERS}|f32|f64", "T: T T pred")
    yield from forms("slct.b16|u32|s64|f32|f64.s32|f32", "D: D D T")
    yield from forms("slct.ftz.b32.f32", "D: D D T")


def conversion_forms():
    def holds(to, source):
        return int(to[1:]) >= int(source[1:]) + (to[0] != source[0]) and to[0] + source[0] != "us"

    integers = "u8|s8|" + INTEGERS
    for to, source in itertools.product(integers.split("|"), repeat=2):
        yield from forms(f"cvt.{'' if holds(to, source) else '|sat'}.{to}.{source}", "D: T")
    # Registers may be wider than the types.
    yield from forms("cvt.u8|s8|u16|s16|u32|s32.s8|u16|s32", "b64: b64", "@ %d,  %a")
    yield from forms(f"cvt.{TO_INTEGER}.{integers}.f16|f32|f64", "D: T")
    yield from forms(f"cvt.{TO_INTEGER}.{INTEGERS}.bf16", "D: T")
    yield from forms(f"cvt.rmi|rpi.ftz.|sat.{integers}.f32", "D: T")
    yield from forms(f"cvt.{ROUNDINGS}.f16|f32|f64.{integers}", "D: T")
    yield from forms(f"cvt.{ROUNDINGS}.bf16.{INTEGERS}", "D: T")
    yield from forms("cvt.rn.sat.f16|f32|f64.s32|u64", "D: T")
    yield from forms(f"cvt.|{TO_INTEGER}.|ftz.|sat.f32.f32", "D: T")
    for same in ("|sat.f64.f64", "|sat.f16.f16", "bf16.bf16"):
        yield from forms(f"cvt.|{TO_INTEGER}.{same}", "D: T")
    for wider in ("|ftz.|sat.f64.f32", "|ftz.|sat.f32.f16", "|sat.f64.f16", "|ftz.f32.bf16"):
        yield from forms(f"cvt.{wider}", "D: T")
    yield from forms("cvt.f64.bf16", "D: T")
    for narrower in ("|ftz.|sat.f32.f64", "|ftz.|sat.f16.f32", "|sat.f16.f64", "|ftz.bf16.f32"):
        yield from forms(f"cvt.{ROUNDINGS}.{narrower}", "D: T")
    for other in ("bf16.f64|f16", "f16.bf16"):
        yield from forms(f"cvt.{ROUNDINGS}.{other}", "D: T")
    yield from forms("cvt.rn|rz.|relu.|satfinite.f16|bf16.f32", "D: T")
    yield from forms("cvt.rn|rz.|relu.|satfinite.f16x2|bf16x2.f32", "D: T T")
    yield from forms("cvt.rna.|satfinite.tf32.f32", "b32: T")
    yield from forms("cvt.rn|rz.|relu.tf32.f32", "b32: T")
    yield from forms("cvt.rn.satfinite.|relu.e4m3x2|e5m2x2.f32", "D: T T")
    yield from forms("cvt.rn.satfinite.|relu.e4m3x2|e5m2x2.f32", "D: T", "@ %d, %a, %a")
    yield from forms("cvt.rn.satfinite.|relu.e4m3x2|e5m2x2.f16x2", "D: T")
    yield from forms("cvt.rn.|relu.f16x2.e4m3x2|e5m2x2", "D: T")
    yield from forms("cvt.pack.sat.u16|s16.s32", "b32: T T")
    yield from forms("cvt.pack.sat.u8|s8|u4|s4|u2|s2.s32.b32", "b32: D D T")


def atomic_forms():
    """Memory holds the first operand. The first result is what it holds afterwards."""
    operations = ["and|or|xor.b32|b64", "inc|dec.u32", "min|max.u32|s32|u64|s64"]
    operations += ["add.u32|s32|u64|f32|f64", "add.noftz.f16|f16x2|bf16|bf16x2"]
    for space in ("global", "shared"):
        patterns = [f"atom|red.{space}.{operation}" for operation in operations]
        patterns += [f"atom.{space}.exch.b32|b64", f"atom.{space}.cas.b16|b32|b64"]
        for opcode in itertools.chain(*map(spellings, patterns)):
            memory = f"{space}.b{width_of(opcode.split('.')[-1])}"
            old, third = opcode.startswith("atom"), ".cas" in opcode
            code = f"@ {'%e, ' * old}[%{space}], %b{', %c' * third}"
            code = f"st.{memory} [%{space}], %a; {code}; ld.volatile.{memory} %d, [%{space}]"
            yield from forms(opcode, f"T{' T' * old}: T T{' T' * third}", code)


def width_of(kind):
    """Of the register that holds it. A predicate is stored as a byte."""
    if kind == "pred":
        return 8
    if kind in ("e4m3x2", "e5m2x2") or kind.endswith("16"):
        return 16
    return 64 if kind.endswith("64") else 32


FAMILIES = {
    "integers": integer_forms,
    "carries": carry_forms,
    "bits": bit_forms,
    "video": video_forms,
    "floats": float_forms,
    "comparisons": comparison_forms,
    "conversions": conversion_forms,
    "atomics": atomic_forms,
}


def forms_of(family):
    return list(dict.fromkeys(FAMILIES[family]()))
