// Arithmetic on integers, with and without the carry.
#include "emulator/instructions/arithmetic/form.h"

#define LOW_PRODUCT ((uint64_t)A * (uint64_t)B)
#define HIGH_PRODUCT                                                                               \
    (WIDTH < 64 ? LOW_PRODUCT >> WIDTH % 64                                                        \
                : (uint64_t)((unsigned __int128)A * (unsigned __int128)B >> 64))
#define WIDE_ADDEND (WIDTH == 16 ? TSRT_GET(uint32_t, 3) : TSRT_GET(uint64_t, 3))
#define NEGATED ((T)(0 - (uint64_t)A))

COMPUTES_INTEGERS(add, (T)((uint64_t)A + B))
COMPUTES_INTEGERS(subtract, (T)((uint64_t)A - B))
COMPUTES_INTEGERS(multiply, (T)LOW_PRODUCT)
COMPUTES_INTEGERS(multiply_high, (T)HIGH_PRODUCT)
COMPUTES_INTEGERS(multiply_wide, LOW_PRODUCT)
COMPUTES_INTEGERS(multiply_add, (T)(LOW_PRODUCT + C))
COMPUTES_INTEGERS(multiply_add_high, (T)(HIGH_PRODUCT + C))
COMPUTES_INTEGERS(multiply_add_wide, LOW_PRODUCT + WIDE_ADDEND)
COMPUTES_INTEGERS(add_distance, (T)(C + (A < B ? (uint64_t)B - A : (uint64_t)A - B)))
// Division by zero sets every bit. The host would trap on that, and on the least number by -1.
COMPUTES_INTEGERS(divide, (T)(!B ? (T)-1 : HAS_SIGN && B == (T)-1 ? NEGATED : A / B))
COMPUTES_INTEGERS(take_remainder, (T)(!B ? (T)-1 : HAS_SIGN && B == (T)-1 ? 0 : A % B))
COMPUTES_INTEGERS(absolute, A > 0 ? A : NEGATED)
COMPUTES_INTEGERS(negate, NEGATED)
COMPUTES_INTEGERS(minimum, A < B ? A : B)
COMPUTES_INTEGERS(maximum, A > B ? A : B)

COMPUTES(add_saturating, int32_t, saturate((int64_t)A + B, 32, true))
COMPUTES(subtract_saturating, int32_t, saturate((int64_t)A - B, 32, true))
COMPUTES(multiply_add_saturating, int32_t, saturate((int64_t)(T)HIGH_PRODUCT + C, 32, true))

enum { ADD, SUB, MUL, MAD, SAD, DIV, REM, ABS, NEG, MIN, MAX };

// add, min and max on pairs, and the last two with .relu.
HANDLER(combine_parts) {
    int width = width_of(FORM->to);
    uint32_t result = 0;
    for (int shift = 0; shift < 32; shift += width) {
        int64_t a = extend(TSRT_GET(uint32_t, 1) >> shift, width, is_signed(FORM->to)),
                b = extend(TSRT_GET(uint32_t, 2) >> shift, width, is_signed(FORM->to));
        int64_t part = FORM->choice == ADD ? a + b : (a < b) == (FORM->choice == MIN) ? a : b;
        result |= extend(FORM->flags & RELU && part < 0 ? 0 : part, width, false) << shift;
    }
    TSRT_PUT(0, result);
}

HANDLER(multiply_24) {
    int64_t product = extend(TSRT_GET(uint32_t, 1), 24, is_signed(FORM->to)) *
                      extend(TSRT_GET(uint32_t, 2), 24, is_signed(FORM->to));
    int64_t sum = (int32_t)(FORM->flags & HI ? product >> 16 : product);
    if (instruction->operand_count == 4)
        sum += TSRT_GET(int32_t, 3);
    TSRT_PUT(0, FORM->flags & SAT ? saturate(sum, 32, true) : sum);
}

SPECIALISED uint32_t dot_product(const tsrt_form *form, uint32_t a, uint32_t b, int parts) {
    uint32_t sum = 0;
    for (int part = 0, width = 32 / parts; part < parts; part++)
        sum += extend(a >> part * width, width, is_signed(form->to)) *
               extend(b >> part * 8, 8, is_signed(form->from));
    return sum;
}

COMPUTES(dot_four, uint32_t, dot_product(FORM, A, B, 4) + C)
COMPUTES(dot_two, uint32_t, dot_product(FORM, A, (FORM->flags & HI) ? B >> 16 : B, 2) + C)

// As in the hardware, a subtraction adds the complement, and so the flag is set if it does not
// borrow. That shows only where code mixes the two.
#define CARRYING(name, first, second, usual_carry)                                                 \
    COMPUTES_INTEGERS(name, ({                                                                     \
                          unsigned __int128 sum = (uint64_t)extend(first, WIDTH, false);           \
                          sum += (uint64_t)extend(second, WIDTH, false);                           \
                          sum += FORM->choice ? thread->carry : (usual_carry);                     \
                          if (FORM->flags & CC)                                                    \
                              thread->carry = sum >> WIDTH;                                        \
                          (T) sum;                                                                 \
                      }))
CARRYING(add_carrying, A, B, false)
CARRYING(subtract_carrying, A, ~B, true)
CARRYING(multiply_add_carrying, (FORM->flags & HI) ? HIGH_PRODUCT : LOW_PRODUCT, C, false)

static ts_instruction_function *decode_carry(const tsrt_opcode *opcode, tsrt_form *form) {
    static ts_instruction_function *const *const tables[] = {add_carrying, subtract_carrying,
                                                             multiply_add_carrying};
    int name = tsrt_which_name(opcode, "add sub mad addc subc madc");
    form->choice = name >= 3;
    return name < 0 ? NULL : tables[name % 3][form->to];
}

ts_instruction_function *tsrt_decode_integer(const tsrt_opcode *opcode,
                                             const ts_instruction *instruction, tsrt_form *form) {
    static ts_instruction_function *const *const tables[] = {
        add,      subtract, multiply, multiply_add, add_distance, divide, take_remainder,
        absolute, negate,   minimum,  maximum};
    (void)instruction;
    if (is_float(form->to))
        return NULL;
    if (form->flags & CC || tsrt_which_name(opcode, "addc subc madc") >= 0)
        return decode_carry(opcode, form);
    int name = tsrt_which_name(opcode, "add sub mul mad sad div rem abs neg min max");
    if (name < 0) {
        static ts_instruction_function *const others[] = {NULL, multiply_24, multiply_24, dot_four,
                                                          dot_two};
        return others[1 + tsrt_which_name(opcode, "mul24 mad24 dp4a dp2a")];
    }
    form->choice = name;
    if (is_pair(form->to) || form->flags & RELU)
        return (name == ADD || name >= MIN) && !(form->flags & SAT) ? combine_parts : NULL;
    if (form->flags & SAT && form->to != S32)
        return NULL;
    if (form->flags & SAT)
        return name == ADD   ? add_saturating
               : name == SUB ? subtract_saturating
                             : multiply_add_saturating;
    if (form->flags & HI)
        return (name == MUL ? multiply_high : multiply_add_high)[form->to];
    if (form->flags & WIDE)
        return (name == MUL ? multiply_wide : multiply_add_wide)[form->to];
    return tables[name][form->to];
}
