// The floating-point arithmetic that is exactly rounded.
#include "emulator/instructions/arithmetic/formats.h"

#include <fenv.h>

// It can be rounded once more, to any narrower format.
SPECIALISED double sum_of(double a, double b, tsrt_rounding rounding) {
    double sum = a + b, from_b = sum - a;
    if (sum == 0 && rounding == DOWN)
        return double_of((bits_of_double(a) | bits_of_double(b)) & DOUBLE_SIGN);
    return made_odd(sum, (a - (sum - from_b)) + (b - from_b));
}

// A tensor copy can fill what lies out of bounds with this NaN, and .oob gives 0 for it.
SPECIALISED bool is_out_of_bounds(uint32_t bits) {
    return (bits & 0x7fff) == 0x7ff7;
}

SPECIALISED uint32_t extreme(uint32_t a, uint32_t b, tsrt_format format, const tsrt_form *form) {
    uint32_t sign = sign_of(format), added = 0;
    if (form->flags & FTZ)
        a = flushed(a, format), b = flushed(b, format);
    if (form->flags & XORSIGN)
        added = (a ^ b) & sign, a &= ~sign, b &= ~sign;
    double x = widen(a, format, 0), y = widen(b, format, 0);
    if (isunordered(x, y))
        return form->flags & KEEPS_NAN || (isnan(x) && isnan(y)) ? sign - 1
                                                                 : (isnan(x) ? b : a) | added;
    if (x == y) // -0 is the lesser zero.
        return (form->choice ? a & b : a | b) | added;
    return ((x > y) == form->choice ? a : b) | added;
}

COMPUTES_FLOATS(add, 2, NARROWED(sum_of(WIDENED(a), WIDENED(b), FORM->rounding)))
COMPUTES_FLOATS(subtract, 2, NARROWED(sum_of(WIDENED(a), -WIDENED(b), FORM->rounding)))
COMPUTES_FLOATS(multiply, 2, NARROWED(WIDENED(a) * WIDENED(b)))
COMPUTES_FLOATS(fuse, 3,
                (FORM->flags & OOB) && (is_out_of_bounds(a) || is_out_of_bounds(b))
                    ? 0
                    : NARROWED(sum_of(WIDENED(a) * WIDENED(b), WIDENED(c), FORM->rounding)))
// An inexact quotient or root of floats lies too far from any float for a double to hide it.
COMPUTES_FLOATS(divide, 2, NARROWED(WIDENED(a) / WIDENED(b)))
COMPUTES_FLOATS(invert, 1, NARROWED(1 / WIDENED(a)))
COMPUTES_FLOATS(take_root, 1, NARROWED(sqrt(WIDENED(a))))
COMPUTES_FLOATS(absolute, 1, NARROWED(fabs(WIDENED(a))))
COMPUTES_FLOATS(negate, 1, NARROWED(-WIDENED(a)))
COMPUTES_FLOATS(choose_extreme, 2, extreme(a, b, format, FORM))
COMPUTES_FLOATS(copy_sign, 2, (a & sign_of(format)) | (b & ~sign_of(format)))

COMPUTES_QUICKLY(add, FLOAT(1) + FLOAT(2))
COMPUTES_QUICKLY(subtract, FLOAT(1) - FLOAT(2))
COMPUTES_QUICKLY(multiply, FLOAT(1) * FLOAT(2))
COMPUTES_QUICKLY(fuse, fmaf(FLOAT(1), FLOAT(2), FLOAT(3)))
COMPUTES_QUICKLY(divide, FLOAT(1) / FLOAT(2))
COMPUTES_QUICKLY(invert, 1 / FLOAT(1))
COMPUTES_QUICKLY(take_root, sqrtf(FLOAT(1)))

// A double's NaN is the first among these that is one, made quiet.
SPECIALISED uint64_t passing_nan(double result, double first, double second, double third) {
    if (!isnan(result))
        return bits_of_double(result);
    double source = isnan(first) ? first : isnan(second) ? second : third;
    return isnan(source) ? bits_of_double(source) | DOUBLE_QUIET : DOUBLE_NAN;
}

// The fences keep the compiler from moving the arithmetic past the changes of rounding.
#define ROUNDED(value)                                                                             \
    (FORM->rounding == NEAREST ? (value) : ({                                                      \
        static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};          \
        fesetround(modes[FORM->rounding % 4]);                                                     \
        double rounded = (value);                                                                  \
        __asm__ volatile("" : "+x"(rounded)::"memory");                                            \
        fesetround(FE_TONEAREST);                                                                  \
        rounded;                                                                                   \
    }))

static double double_extreme(double a, double b, bool is_maximum) {
    if (isunordered(a, b))
        return isnan(a) ? b : a;
    return (a == b ? !signbit(a) : a > b) == is_maximum ? a : b;
}

COMPUTES(add_doubles, double, passing_nan(ROUNDED(A + B), B, A, A))
COMPUTES(subtract_doubles, double, passing_nan(ROUNDED(A - B), B, A, A))
COMPUTES(multiply_doubles, double, passing_nan(ROUNDED((A) * (B)), B, A, A))
COMPUTES(fuse_doubles, double, passing_nan(ROUNDED(fma(A, B, C)), B, C, A))
COMPUTES(divide_doubles, double, passing_nan(ROUNDED(A / B), A, B, B))
COMPUTES(invert_double, double, passing_nan(ROUNDED(1 / A), A, A, A))
COMPUTES(take_double_root, double, passing_nan(ROUNDED(sqrt(A)), A, A, A))
COMPUTES(absolute_double, double, passing_nan(fabs(A), A, A, A))
COMPUTES(negate_double, double, passing_nan(-A, A, A, A))
COMPUTES(choose_double, double, passing_nan(double_extreme(A, B, FORM->choice), B, A, A))
COMPUTES(copy_double_sign, uint64_t, (A & DOUBLE_SIGN) | (B & ~DOUBLE_SIGN))

ts_instruction_function *tsrt_decode_float(const tsrt_opcode *opcode,
                                           const ts_instruction *instruction, tsrt_form *form) {
    static const struct {
        const char *names;
        uint16_t operand_count;
        ts_instruction_function *const *by_type, *on_doubles, *on_usual_floats;
    } operations[] = {
        {"add", 3, add, add_doubles, add_quickly},
        {"sub", 3, subtract, subtract_doubles, subtract_quickly},
        {"mul", 3, multiply, multiply_doubles, multiply_quickly},
        {"fma mad", 4, fuse, fuse_doubles, fuse_quickly},
        {"div", 3, divide, divide_doubles, divide_quickly},
        {"rcp", 2, invert, invert_double, invert_quickly},
        {"sqrt", 2, take_root, take_double_root, take_root_quickly},
        {"abs", 2, absolute, absolute_double, absolute_f32},
        {"neg", 2, negate, negate_double, negate_f32},
        {"min max", 3, choose_extreme, choose_double, choose_extreme_f32},
        {"copysign", 3, copy_sign, copy_double_sign, copy_sign_f32},
    };
    for (size_t index = 0; index < sizeof operations / sizeof *operations; index++) {
        int name = tsrt_which_name(opcode, operations[index].names);
        if (name < 0 || instruction->operand_count != operations[index].operand_count ||
            form->to != form->last)
            continue;
        form->choice = name;
        if (form->to == F32 && form->rounding == NEAREST && !(form->flags & SAT))
            return operations[index].on_usual_floats;
        return form->to == F64 ? operations[index].on_doubles : operations[index].by_type[form->to];
    }
    return NULL;
}
