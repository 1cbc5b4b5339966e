// Every float operation names its rounding, so that ptxas fuses none. A float has enough bits that
// rounding its result again, to a half or a bfloat16, rounds correctly.
#include "expr/ptx_numbers.h"

ts_ptx_real ts_ptx_decode(ts_ptx_code *code, const ts_type *type, const char *bits) {
    ts_ptx_real real = {.type = "f32", TS_PTX_WORD};
    switch (type->format) {
    case TS_F64:
        return (ts_ptx_real){bits, "f64", TS_PTX_WIDE};
    case TS_F32:
        real.number = ts_ptx_low_word(code, bits);
        break;
    case TS_F16:
        real.number = ts_word(code, "cvt.f32.f16 %s",
                              ts_ptx_compute(code, TS_PTX_HALF, "cvt.u16.u64 %s", bits));
        break;
    case TS_BF16:
        real.number = ts_word(code, "shl.b32 %s, 16", ts_ptx_low_word(code, bits));
        break;
    default:
        real.number = ts_ptx_fail(code);
    }
    return real;
}

static const char *to_half(ts_ptx_code *code, const char *from, const char *number) {
    return ts_wide(code, "cvt.u64.u16 %s",
                   ts_ptx_compute(code, TS_PTX_HALF, "cvt.rn.f16.%s %s", from, number));
}

// Older GPUs have no instruction for it.
static const char *to_bfloat16(ts_ptx_code *code, const char *number) {
    const char *odd = ts_word(code, "bfe.u32 %s, 16, 1", number);
    const char *sum =
        ts_word(code, "add.u32 %s, %s", ts_word(code, "add.u32 %s, 0x7fff", number), odd);
    const char *rounded = ts_word(code, "shr.u32 %s, 16", sum);
    const char *is_nan = ts_predicate(code, "testp.notanumber.f32 %s", number);
    return ts_wide(code, "cvt.u64.u32 %s",
                   ts_word(code, "selp.b32 0x7fff, %s, %s", rounded, is_nan));
}

const char *ts_ptx_encode(ts_ptx_code *code, const ts_type *type, const char *number) {
    switch (type->format) {
    case TS_F64:
        return number;
    case TS_F32:
        return ts_wide(code, "cvt.u64.u32 %s", number);
    case TS_F16:
        return to_half(code, "f32", number);
    case TS_BF16:
        return to_bfloat16(code, number);
    default:
        return ts_ptx_fail(code);
    }
}

const char *ts_ptx_truth(ts_ptx_code *code, const ts_type *type, const char *bits) {
    if (type->kind != TS_FLOAT)
        return ts_predicate(code, "setp.ne.b64 %s, 0", bits);
    ts_ptx_real real = ts_ptx_decode(code, type, bits);
    return ts_predicate(code, "setp.neu.%s %s, 0.0", real.type, real.number);
}

const char *ts_ptx_compare(ts_ptx_code *code, ts_operation operation, const ts_type *type,
                           const char *left, const char *right) {
    static const char *const tests[] = {"eq", "ne", "lt", "le", "gt", "ge"};
    const char *test = tests[operation - TS_EQUAL];
    if (type->kind != TS_FLOAT)
        return ts_predicate(code, "setp.%s.%c64 %s, %s", test, type->is_signed ? 's' : 'u', left,
                            right);
    ts_ptx_real a = ts_ptx_decode(code, type, left), b = ts_ptx_decode(code, type, right);
    return ts_predicate(code, "setp.%s.%s %s, %s", operation == TS_UNEQUAL ? "neu" : test, a.type,
                        a.number, b.number);
}

static const char *to_real(ts_ptx_code *code, const ts_type *from, const ts_type *to,
                           const char *bits) {
    ts_ptx_real source = from->kind == TS_FLOAT
                             ? ts_ptx_decode(code, from, bits)
                             : (ts_ptx_real){bits, from->is_signed ? "s64" : "u64", TS_PTX_WIDE};
    bool is_float = source.width == TS_PTX_WORD;
    if (to->format == TS_F64 && from->kind == TS_FLOAT)
        return is_float ? ts_wide(code, "cvt.f64.f32 %s", source.number) : bits;
    if (to->format == TS_F64)
        return ts_wide(code, "cvt.rn.f64.%s %s", source.type, bits);
    if (is_float)
        return ts_ptx_encode(code, to, source.number);
    if (to->format == TS_F16)
        return to_half(code, source.type, bits);
    if (to->format == TS_F32)
        return ts_ptx_encode(code, to, ts_word(code, "cvt.rn.f32.%s %s", source.type, bits));
    // On the way to a bfloat16, an inexact float gets its lowest bit set, so that it is no tie.
    const char *below = ts_word(code, "cvt.rm.f32.%s %s", source.type, bits);
    const char *above = ts_word(code, "cvt.rp.f32.%s %s", source.type, bits);
    const char *is_odd =
        ts_predicate(code, "setp.ne.b32 %s, 0", ts_word(code, "and.b32 %s, 1", below));
    return ts_ptx_encode(code, to, ts_word(code, "selp.b32 %s, %s, %s", below, above, is_odd));
}

static const char *saturate(ts_ptx_code *code, const ts_type *from, const ts_type *to,
                            const char *bits) {
    ts_ptx_real real = ts_ptx_decode(code, from, bits);
    uint32_t width = 8 * (ts_is_narrow_float(from) ? to->size : TS_MAX(to->size, 4));
    char sign = to->is_signed ? 's' : 'u';
    const char *whole = ts_wide(code, "cvt.rzi.%c64.%s %s", sign, real.type, real.number);
    if (width < 64) {
        int64_t past = 1LL << (width - to->is_signed);
        whole = ts_wide(code, "min.%c64 %s, %ld", sign, whole, past - 1);
        if (to->is_signed)
            whole = ts_wide(code, "max.s64 %s, %ld", whole, -past);
    }
    uint64_t of_nan = from->size == 8 || width == 64 ? 1ULL << (width - 1) : 0;
    return ts_wide(code, "selp.b64 0x%lx, %s, %s", of_nan, whole,
                   ts_predicate(code, "testp.notanumber.%s %s", real.type, real.number));
}

const char *ts_ptx_convert(ts_ptx_code *code, const ts_type *from, const ts_type *to,
                           const char *bits) {
    if (to->kind == TS_BOOL)
        return ts_ptx_flag(code, ts_ptx_truth(code, from, bits));
    if (to->kind == TS_FLOAT)
        return to_real(code, from, to, bits);
    if (from->kind == TS_FLOAT)
        bits = saturate(code, from, to, bits);
    return ts_ptx_extract(code, bits, 0, 8 * to->size, to->is_signed);
}

static const char *calculate_real(ts_ptx_code *code, ts_operation operation, const ts_type *type,
                                  const char *left, const char *right) {
    static const char *const names[] = {"add", "sub", "mul", "div"};
    ts_ptx_real a = ts_ptx_decode(code, type, left), b = ts_ptx_decode(code, type, right);
    return ts_ptx_encode(code, type,
                         ts_ptx_compute(code, a.width, "%s.rn.%s %s, %s", names[operation - TS_ADD],
                                        a.type, a.number, b.number));
}

// Dividing 64 bits takes a long subroutine. PTX leaves the smallest integer over -1 open.
static const char *divide(ts_ptx_code *code, bool gives_quotient, const ts_type *type,
                          const char *a, const char *b) {
    const char *name = gives_quotient ? "div" : "rem", *result;
    char sign = type->is_signed ? 's' : 'u';
    if (type->size == 8) {
        result = ts_wide(code, "%s.%c64 %s, %s", name, sign, a, b);
    } else {
        const char *dividend = ts_ptx_low_word(code, a), *divisor = ts_ptx_low_word(code, b);
        result = ts_wide(code, "cvt.u64.u32 %s",
                         ts_word(code, "%s.%c32 %s, %s", name, sign, dividend, divisor));
    }
    if (!type->is_signed)
        return result;
    const char *negated = gives_quotient ? ts_wide(code, "neg.s64 %s", a) : "0";
    return ts_wide(code, "selp.b64 %s, %s, %s", negated, result,
                   ts_predicate(code, "setp.eq.s64 %s, -1", b));
}

static const char *calculate_integer(ts_ptx_code *code, ts_operation operation, const ts_type *type,
                                     const char *a, const char *b) {
    static const char *const names[] = {
        [TS_ADD] = "add.s64",     [TS_SUBTRACT] = "sub.s64", [TS_MULTIPLY] = "mul.lo.s64",
        [TS_BIT_AND] = "and.b64", [TS_BIT_OR] = "or.b64",    [TS_BIT_XOR] = "xor.b64"};
    switch (operation) {
    case TS_SHIFT_LEFT:
        return ts_wide(code, "shl.b64 %s, %s", a, ts_ptx_low_word(code, b));
    case TS_SHIFT_RIGHT:
        return ts_wide(code, "shr.%c64 %s, %s", type->is_signed ? 's' : 'u', a,
                       ts_ptx_low_word(code, b));
    case TS_REBASE: {
        const char *moved = ts_wide(code, "add.s64 %s, %s", a, b);
        return ts_wide(code, "selp.b64 %s, 0, %s", moved, ts_ptx_truth(code, type, a));
    }
    case TS_DIVIDE:
    case TS_REMAINDER:
        return divide(code, operation == TS_DIVIDE, type, a, b);
    default:
        return ts_wide(code, "%s %s, %s", names[operation], a, b);
    }
}

static void take_element(ts_ptx_code *code, const ts_type *array, const char *bits,
                         const char *index, ts_ptx_value *result) {
    uint32_t width = 8 * array->element->size;
    const char *shift = ts_word(code, "mul.lo.u32 %s, %u", ts_ptx_low_word(code, index), width);
    result->bits = ts_ptx_extract(code, ts_wide(code, "shr.u64 %s, %s", bits, shift), 0, width,
                                  array->element->is_signed);
    ts_ptx_require(code, result, ts_predicate(code, "setp.lt.u64 %s, %lu", index, array->length),
                   "outside the array");
}

ts_ptx_value ts_ptx_calculate(ts_ptx_code *code, const ts_node *node, ts_ptx_value left,
                              ts_ptx_value right) {
    ts_operation operation = node->operation;
    const ts_type *type = node->operands[0]->type;
    const ts_node *divisor = node->operands[1];
    ts_ptx_value result = {.known = ts_ptx_both(code, left.known, right.known)};
    if (operation == TS_ELEMENT) {
        take_element(code, type, left.bits, right.bits, &result);
    } else if (operation >= TS_EQUAL) {
        result.bits =
            ts_ptx_flag(code, ts_ptx_compare(code, operation, type, left.bits, right.bits));
    } else if (type->kind == TS_FLOAT) {
        result.bits = calculate_real(code, operation, type, left.bits, right.bits);
    } else {
        result.bits =
            ts_ptx_extract(code, calculate_integer(code, operation, type, left.bits, right.bits), 0,
                           8 * type->size, type->is_signed);
        if ((operation == TS_DIVIDE || operation == TS_REMAINDER) &&
            (divisor->operation != TS_CONSTANT || !divisor->constant))
            ts_ptx_require(code, &result, ts_ptx_truth(code, type, right.bits), "Division by zero");
    }
    return result;
}
