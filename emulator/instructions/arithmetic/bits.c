// Logic, shifts, bit fields and permutations.
#include "emulator/instructions/arithmetic/form.h"

#define COUNT(cell) TSRT_GET(uint32_t, cell)

static uint64_t low_bits(uint32_t count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static uint32_t at_most(uint32_t count, uint32_t most) {
    return count < most ? count : most;
}

// A count of bits in a word, as .clamp or .wrap limits it.
static uint32_t limited(const tsrt_form *form, uint32_t count) {
    return form->flags & WRAP ? count % 32 : at_most(count, 32);
}

static uint64_t reversed(uint64_t bits) {
    bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    return __builtin_bswap64((bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f));
}

SPECIALISED uint32_t highest_bit(uint64_t bits, int width, bool has_sign, bool as_shift) {
    if (has_sign && (int64_t)bits < 0)
        bits = ~bits;
    if (!bits)
        return UINT32_MAX;
    int position = 63 - __builtin_clzll(bits);
    return as_shift ? width - 1 - position : position;
}

// Only the 32-bit forms take just the low bytes of their position and length.
SPECIALISED uint32_t field_count(uint32_t count, int width) {
    return width == 32 ? count & 0xff : count;
}

SPECIALISED uint64_t extracted(uint64_t bits, uint32_t position, uint32_t length, int width,
                               bool has_sign) {
    position = field_count(position, width), length = field_count(length, width);
    if (!length || (!has_sign && position >= 64))
        return 0;
    position = at_most(position, 63);
    bits = has_sign ? (uint64_t)((int64_t)bits >> position) : bits >> position;
    return extend(bits, (int)at_most(length, 64), has_sign);
}

SPECIALISED uint64_t inserted(uint64_t field, uint64_t bits, uint32_t position, uint32_t length,
                              int width) {
    position = field_count(position, width), length = field_count(length, width);
    if (position >= 64)
        return bits;
    uint64_t mask = low_bits(length) << position;
    return (bits & ~mask) | (field << position & mask);
}

COMPUTES_INTEGERS(conjoin, (T)(A &B))
COMPUTES_INTEGERS(disjoin, A | B)
COMPUTES_INTEGERS(differ, A ^ B)
COMPUTES_INTEGERS(invert, (T)~A)
COMPUTES_INTEGERS(is_zero, !A)
COMPUTES_INTEGERS(shift_left, (T)(COUNT(2) < 64 ? (uint64_t)A << COUNT(2) : 0))
COMPUTES_INTEGERS(shift_right, (T)(COUNT(2) < WIDTH ? A >> COUNT(2)
                                   : HAS_SIGN       ? A >> (WIDTH - 1)
                                                    : 0))
COMPUTES_INTEGERS(count_ones, __builtin_popcountll(A))
COMPUTES_INTEGERS(count_zeros, A ? __builtin_clzll(A) - (64 - WIDTH) : WIDTH)
COMPUTES_INTEGERS(find_highest, highest_bit(A, WIDTH, HAS_SIGN, FORM->choice))
COMPUTES_INTEGERS(reverse, reversed(A) >> (64 - WIDTH))
COMPUTES_INTEGERS(extract, extracted(A, COUNT(2), COUNT(3), WIDTH, HAS_SIGN))
COMPUTES_INTEGERS(insert, (T)inserted(A, B, COUNT(3), COUNT(4), WIDTH))
COMPUTES_INTEGERS(extend_field,
                  limited(FORM, COUNT(2)) ? extend(A, (int)limited(FORM, COUNT(2)), HAS_SIGN) : 0)

COMPUTES(conjoin_predicates, uint8_t, (T)(A &B))
COMPUTES(disjoin_predicates, uint8_t, A | B)
COMPUTES(differ_predicates, uint8_t, A ^ B)
COMPUTES(invert_predicate, uint8_t, !A)

COMPUTES(make_mask, uint32_t, (T)(low_bits(limited(FORM, B)) << limited(FORM, A)))
COMPUTES(funnel_left, uint32_t, ((uint64_t)B << 32 | A) << limited(FORM, C) >> 32)
COMPUTES(funnel_right, uint32_t, (T)(((uint64_t)B << 32 | A) >> limited(FORM, C)))

HANDLER(find_nth) {
    uint32_t mask = COUNT(1), position = COUNT(2);
    int64_t offset = TSRT_GET(int32_t, 3), step = offset < 0 ? -1 : 1, left = offset * step;
    if (!offset)
        position = position < 32 && mask >> position & 1 ? position : UINT32_MAX;
    while (offset && position < 32 && (left -= mask >> position & 1))
        position += step;
    TSRT_PUT(0, position < 32 ? position : UINT32_MAX);
}

SPECIALISED uint32_t choose(uint32_t selector, uint32_t where_set, uint32_t where_clear) {
    return (selector & where_set) | (~selector & where_clear);
}

SPECIALISED uint32_t looked_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
#define BY_C(entry) choose(c, -(table >> ((entry) + 1) & 1), -(table >> (entry)&1))
    return choose(a, choose(b, BY_C(6), BY_C(4)), choose(b, BY_C(2), BY_C(0)));
}

COMPUTES(look_up, uint32_t, looked_up(A, B, C, COUNT(4)))

HANDLER(look_up_and_test) {
    uint32_t result = looked_up(COUNT(2), COUNT(3), COUNT(4), COUNT(5));
    bool other = TSRT_GET(uint8_t, 6);
    TSRT_PUT(0, result);
    TSRT_PUT(1, FORM->choice ? result && other : result || other);
}

// Each digit of the selector names a byte, and its top bit asks for that byte's sign instead.
SPECIALISED uint32_t permuted(uint32_t low, uint32_t high, uint32_t selector) {
    uint32_t result = 0;
    for (int shift = 0; shift < 32; shift += 8, selector >>= 4) {
        int8_t byte = (int8_t)(((uint64_t)high << 32 | low) >> (selector & 7) * 8);
        result |= (uint32_t)(uint8_t)(selector & 8 ? byte >> 7 : byte) << shift;
    }
    return result;
}

static const uint16_t MODE_SELECTORS[][4] = {
    {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
    {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
    {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};

COMPUTES(permute, uint32_t, permuted(A, B, C))
COMPUTES(permute_by_mode, uint32_t, permuted(A, B, MODE_SELECTORS[FORM->choice][C % 4]))

ts_instruction_function *tsrt_decode_bits(const tsrt_opcode *opcode,
                                          const ts_instruction *instruction, tsrt_form *form) {
    static ts_instruction_function *const *const tables[] = {
        conjoin,    disjoin,     differ,       invert,  is_zero, shift_left, shift_right,
        count_ones, count_zeros, find_highest, reverse, extract, insert,     extend_field};
    static ts_instruction_function *const on_predicates[] = {conjoin_predicates, disjoin_predicates,
                                                             differ_predicates, invert_predicate};
    int name =
        tsrt_which_name(opcode, "and or xor not cnot shl shr popc clz bfind brev bfe bfi szext");
    form->choice = tsrt_which(opcode, "shiftamt and") >= 0;
    if (name >= 0)
        return form->to == PRED && name < 4 ? on_predicates[name] : tables[name][form->to];
    enum { BMSK, FNS, SHF, LOP3, PRMT };
    switch (tsrt_which_name(opcode, "bmsk fns shf lop3 prmt")) {
    case BMSK:
        return make_mask;
    case FNS:
        return find_nth;
    case SHF:
        return tsrt_has(opcode, "l") ? funnel_left : funnel_right;
    case LOP3:
        return instruction->cell_counts[0] == 2 ? look_up_and_test : look_up;
    case PRMT:
        form->choice = tsrt_which(opcode, "f4e b4e rc8 ecl ecr rc16");
        return (int)form->choice < 0 ? permute : permute_by_mode;
    default:
        return NULL;
    }
}
