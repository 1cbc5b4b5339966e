// cvt, between any two types.
#include "emulator/instructions/arithmetic/formats.h"

SPECIALISED __int128 integer_in(uint64_t bits, tsrt_type type) {
    return type == U64 ? (__int128)bits : extend(bits, width_of(type), is_signed(type));
}

HANDLER(convert_integer) {
    __int128 value = integer_in(TSRT_GET(uint64_t, 1), FORM->from);
    if (FORM->flags & SAT)
        value = saturate(value, width_of(FORM->to), is_signed(FORM->to));
    TSRT_PUT(0, extend(value, width_of(FORM->to), is_signed(FORM->to)));
}

HANDLER(pack_integers) {
    int width = width_of(FORM->to);
    uint32_t result = instruction->operand_count > 3 ? TSRT_GET(uint32_t, 3) : 0;
    for (uint32_t cell = 1; cell <= 2; cell++)
        result =
            result << width |
            extend(saturate(TSRT_GET(int32_t, cell), width, is_signed(FORM->to)), width, false);
    TSRT_PUT(0, result);
}

// .ftz concerns only the side that is a float.
SPECIALISED double number_of(uint64_t bits, tsrt_type type, uint32_t flags) {
    switch (type) {
    case F32:
        return widen(bits, SINGLE, flags);
    case F64:
        return double_of(bits);
    case F16:
    case F16X2:
        return widen(bits, HALF, 0);
    case E4M3X2:
        return widen(bits, E4M3, 0);
    case E5M2X2:
        return widen(bits, E5M2, 0);
    default:
        return widen(bits, BFLOAT, 0);
    }
}

SPECIALISED uint64_t bits_of(double value, tsrt_type type, tsrt_rounding rounding, uint32_t flags) {
    switch (type) {
    case F32:
        return narrow(value, SINGLE, rounding, flags);
    case F64:
        return bits_of_double(clamped(value, flags));
    case F16:
    case F16X2:
        return narrow(value, HALF, rounding, flags);
    case TF32:
        return narrow(value, TENSOR_FLOAT, rounding, flags) << 13;
    case E4M3X2:
        return narrow(value, E4M3, rounding, flags);
    case E5M2X2:
        return narrow(value, E5M2, rounding, flags);
    default:
        return narrow(value, BFLOAT, rounding, flags & ~FTZ);
    }
}

SPECIALISED double whole(double value, tsrt_rounding rounding) {
    return rounding == NEAREST   ? rint(value)
           : rounding == TO_ZERO ? trunc(value)
           : rounding == DOWN    ? floor(value)
                                 : ceil(value);
}

HANDLER(convert_to_integer) {
    int width = width_of(FORM->to);
    bool has_sign = is_signed(FORM->to);
    double value = number_of(TSRT_GET(uint64_t, 1), FORM->from, FORM->flags);
    uint64_t top = UINT64_C(1) << (width - 1), result;
    if (isnan(value))
        result = width == 64 || FORM->from == F64 ? top : 0;
    else if ((value = whole(value, FORM->rounding)) >= (has_sign ? 1. : 2.) * (double)top)
        result = has_sign ? top - 1 : UINT64_MAX;
    else if (has_sign)
        result = value <= -(double)top ? top : (uint64_t)(int64_t)value;
    else
        result = value > 0 ? (uint64_t)value : 0;
    TSRT_PUT(0, extend(result, width, has_sign));
}

HANDLER(convert_from_integer) {
    __int128 integer = integer_in(TSRT_GET(uint64_t, 1), FORM->from);
    uint64_t magnitude = integer < 0 ? -integer : integer;
    int dropped = magnitude >> 53 ? 11 - __builtin_clzll(magnitude) : 0;
    double value = (double)(int64_t)(magnitude >> dropped);
    if (dropped) {
        // For a narrower format, an odd last bit stands for all that is dropped.
        uint64_t kept = magnitude >> dropped, rest = magnitude - (kept << dropped);
        if (FORM->to == F64)
            kept = (kept & ~UINT64_C(1)) +
                   round_off((kept & 1) << dropped | rest, dropped, FORM->rounding, integer < 0);
        else
            kept |= rest != 0;
        value = (double)kept * (1 << dropped);
    }
    TSRT_PUT(0, bits_of(integer < 0 ? -value : value, FORM->to, FORM->rounding, FORM->flags));
}

// To and from a double, a NaN keeps its sign and what fits of its payload.
static uint64_t converted_nan(uint64_t bits, const tsrt_form *form) {
    static const uint8_t fractions[TYPE_COUNT] = {[F32] = 23, [F64] = 52, [F16] = 10, [BF16] = 7};
    uint64_t sign = bits >> (width_of(form->from) - 1) & 1, top = UINT64_C(1)
                                                                  << (width_of(form->to) - 1);
    uint64_t payload =
        (bits << (64 - fractions[form->from]) | DOUBLE_SIGN) >> (64 - fractions[form->to]);
    return sign * top | (top - (UINT64_C(1) << fractions[form->to])) | payload;
}

HANDLER(convert_float) {
    uint64_t bits = TSRT_GET(uint64_t, 1);
    double value = number_of(bits, FORM->from, FORM->flags);
    if (isnan(value) && !(FORM->flags & SAT) && (FORM->to == F64 || FORM->from == F64))
        return TSRT_PUT(
            0, converted_nan(FORM->flags & FTZ && FORM->from == F32 ? INT32_MAX : bits, FORM));
    if (FORM->flags & TO_INTEGER)
        value = whole(value, FORM->rounding);
    TSRT_PUT(0, bits_of(value, FORM->to, FORM->rounding, FORM->flags));
}

HANDLER(convert_pair) {
    uint32_t high = TSRT_GET(uint32_t, 1), result = 0;
    uint32_t parts[] = {high >> width_of(FORM->from) % 32,
                        is_pair(FORM->from) ? high : TSRT_GET(uint32_t, 2)};
    for (int part = 0; part < 2; part++)
        result = result << width_of(FORM->to) | bits_of(number_of(parts[part], FORM->from, 0),
                                                        FORM->to, FORM->rounding, FORM->flags);
    TSRT_PUT(0, result);
}

// A GPU does this with integers, and so a NaN only loses its last bits.
HANDLER(round_away_to_tf32) {
    enum { LAST_BIT = 1 << 13 };
    uint32_t bits = TSRT_GET(uint32_t, 1);
    bits = (bits + (isfinite(TSRT_GET(float, 1)) ? LAST_BIT / 2 : 0)) & -LAST_BIT;
    bool saturates = FORM->flags & SATFINITE && !isfinite(SAME_BITS(float, uint32_t, bits));
    TSRT_PUT(0, saturates ? bits - LAST_BIT : bits);
}

COMPUTES(copy, uint64_t, A)

// Kernels on halves spend much of their time in these.
COMPUTES(widen_half, uint16_t, bits_of_float((float)widen(A, HALF, 0)))
COMPUTES(widen_bfloat, uint16_t, (uint32_t)A << 16)
COMPUTES(narrow_to_half, float, narrow(A, HALF, NEAREST, 0))
COMPUTES(narrow_to_bfloat, float, narrow(A, BFLOAT, NEAREST, 0))

ts_instruction_function *tsrt_decode_conversion(const tsrt_opcode *opcode,
                                                const ts_instruction *instruction,
                                                tsrt_form *form) {
    (void)instruction;
    tsrt_type to = form->to, from = form->from;
    if (strcmp(opcode->name, "cvt") != 0)
        return NULL;
    if (tsrt_has(opcode, "pack"))
        return pack_integers;
    if (!is_float(to))
        return is_float(from) ? convert_to_integer : convert_integer;
    if (!is_float(from))
        return convert_from_integer;
    if (is_pair(to))
        return convert_pair;
    if (form->rounding == NEAREST_AWAY)
        return round_away_to_tf32;
    if (to == F16) // Whatever the manual says, a GPU does not flush the operand here.
        form->flags &= ~FTZ;
    if (to == from && !form->flags && (to == F32 || to == F64))
        return copy;
    bool is_plain = !form->flags && form->rounding == NEAREST;
    if (is_plain && to == F32 && (from == F16 || from == BF16))
        return from == F16 ? widen_half : widen_bfloat;
    if (is_plain && from == F32 && (to == F16 || to == BF16))
        return to == F16 ? narrow_to_half : narrow_to_bfloat;
    return convert_float;
}
