// Comparisons, selections and tests of a number's class.
#include "emulator/instructions/arithmetic/formats.h"

// A comparison's `choice` has the outcomes for which it holds, and above them the truth table that
// combines it with its predicate.
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8, TABLE_SHIFT = 4 };

#define OUTCOME(a, b) ((a) < (b) ? LESS : (a) == (b) ? EQUAL : (a) > (b) ? GREATER : UNORDERED)

SPECIALISED double number_in(ts_instruction *instruction, uint8_t *frame, uint32_t cell,
                             tsrt_type type, int part) {
    if (type == F64)
        return TSRT_GET(double, cell);
    if (type == F32)
        return widen(TSRT_GET(uint32_t, cell), SINGLE, FORM->flags);
    uint16_t bits = ((const uint16_t *)tsrt_cell(instruction, frame, cell))[part];
    return type >= BF16 ? widen(bits, BFLOAT, 0) : widen(bits, HALF, FORM->flags);
}

static bool holds(ts_instruction *instruction, uint8_t *frame, int part) {
    uint32_t cell = instruction->cell_counts[0];
    tsrt_type type = FORM->last;
    if (is_float(type)) {
        double a = number_in(instruction, frame, cell, type, part),
               b = number_in(instruction, frame, cell + 1, type, part);
        return FORM->choice & OUTCOME(a, b);
    }
    int64_t a = extend(TSRT_GET(uint64_t, cell), width_of(type), is_signed(type)),
            b = extend(TSRT_GET(uint64_t, cell + 1), width_of(type), is_signed(type));
    return FORM->choice & (type == U64 ? OUTCOME((uint64_t)a, (uint64_t)b) : OUTCOME(a, b));
}

static bool combined(ts_instruction *instruction, uint8_t *frame, bool truth) {
    if (instruction->operand_count < 4)
        return truth;
    return FORM->choice >> TABLE_SHIFT >> (truth + TSRT_GET(uint8_t, instruction->cell_count - 1)) &
           1;
}

HANDLER(set_predicate) {
    TSRT_PUT(0, combined(instruction, frame, holds(instruction, frame, 0)));
}

HANDLER(set_two_predicates) {
    bool first = holds(instruction, frame, 0);
    bool second = is_pair(FORM->last) ? holds(instruction, frame, 1) : !first;
    first = combined(instruction, frame, first), second = combined(instruction, frame, second);
    TSRT_PUT(0, first);
    TSRT_PUT(1, second);
}

HANDLER(set_number) {
    static const uint32_t ones[TYPE_COUNT] = {
        [F32] = 0x3f800000, [F16] = 0x3c00, [F16X2] = 0x3c00, [BF16] = 0x3f80, [BF16X2] = 0x3f80};
    uint32_t truth = ones[FORM->to] ?: is_pair(FORM->last) ? UINT16_MAX : UINT32_MAX, result = 0;
    for (int part = 0; part <= is_pair(FORM->last); part++)
        if (combined(instruction, frame, holds(instruction, frame, part)))
            result |= truth << 16 * part;
    TSRT_PUT(0, result);
}

COMPUTES(select_by_predicate, uint64_t, TSRT_GET(uint8_t, 3) ? A : B)
COMPUTES(select_by_integer, uint64_t, TSRT_GET(int32_t, 3) >= 0 ? A : B)
COMPUTES(select_by_float, uint64_t, number_in(instruction, frame, 3, F32, 0) >= 0 ? A : B)

COMPUTES(test_float, float, FORM->choice >> fpclassify(A) & 1)
COMPUTES(test_double, double, FORM->choice >> fpclassify(A) & 1)

static ts_instruction_function *decode_test(const tsrt_opcode *opcode, tsrt_form *form) {
    // PTX counts zero as normal.
    enum { NORMAL = 1 << FP_NORMAL | 1 << FP_ZERO, FINITE = NORMAL | 1 << FP_SUBNORMAL };
    static const uint8_t classes[] = {FINITE,      1 << FP_INFINITE, FINITE | 1 << FP_INFINITE,
                                      1 << FP_NAN, NORMAL,           1 << FP_SUBNORMAL};
    int class = tsrt_which(opcode, "finite infinite number notanumber normal subnormal");
    if (class < 0)
        return NULL;
    form->choice = classes[class];
    return form->to == F32 ? test_float : test_double;
}

uint32_t tsrt_outcomes_of(const tsrt_opcode *opcode) {
    // The position of each, plus 1, is its set of outcomes.
    return 1 + tsrt_which(opcode, "lt eq le gt ne ge num nan ltu equ leu gtu neu geu")
               ?: 1 + tsrt_which(opcode, "lo - ls hi - hs");
}

ts_instruction_function *tsrt_decode_comparison(const tsrt_opcode *opcode,
                                                const ts_instruction *instruction,
                                                tsrt_form *form) {
    // Each is indexed by how many of its two inputs are true.
    static const uint8_t truth_tables[] = {0, 4, 6, 2};
    enum { SETP, SET, SELP, SLCT, TESTP };
    form->choice = tsrt_outcomes_of(opcode) | truth_tables[1 + tsrt_which(opcode, "and or xor")]
                                                  << TABLE_SHIFT;
    switch (tsrt_which_name(opcode, "setp set selp slct testp")) {
    case SETP:
        return instruction->cell_counts[0] == 2 ? set_two_predicates : set_predicate;
    case SET:
        return set_number;
    case SELP:
        return select_by_predicate;
    case SLCT:
        return form->last == F32 ? select_by_float : select_by_integer;
    case TESTP:
        return decode_test(opcode, form);
    default:
        return NULL;
    }
}
