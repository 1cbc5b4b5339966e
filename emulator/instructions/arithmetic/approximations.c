// The instructions whose results the PTX manual only bounds. These give the true value, rounded,
// which is within those bounds, and treat special operands as a GPU does.
#include "emulator/instructions/arithmetic/formats.h"

// div.approx multiplies by a reciprocal, which is flushed to 0 for the greatest divisors.
SPECIALISED double quick_quotient(double a, double b) {
    return fabs(b) > 0x1p126 ? a * copysign(0, b) : a / b;
}

COMPUTES_FLOATS(sine, 1, NARROWED(sinf((float)widen(a, format, FTZ))))
COMPUTES_FLOATS(cosine, 1, NARROWED(cosf((float)WIDENED(a))))
COMPUTES_FLOATS(logarithm, 1, NARROWED(log2f((float)WIDENED(a))))
COMPUTES_FLOATS(power, 1, NARROWED(exp2f((float)WIDENED(a))))
COMPUTES_FLOATS(tangent, 1, NARROWED(tanhf((float)WIDENED(a))))
COMPUTES_FLOATS(inverse_root, 1, NARROWED(1 / sqrt(WIDENED(a))))
COMPUTES_FLOATS(divide, 2, NARROWED(quick_quotient(WIDENED(a), WIDENED(b))))

COMPUTES_QUICKLY(power, exp2f(FLOAT(1)))
COMPUTES_QUICKLY(inverse_root, (float)(1 / sqrt((double)FLOAT(1))))

// With .ftz, only the upper word of a double is read or written.
static const tsrt_format UPPER_WORD = {11, 20};

HANDLER(invert_upper_word) {
    double value = double_of((uint64_t)flushed(TSRT_GET(uint64_t, 1) >> 32, UPPER_WORD) << 32);
    double result = 1 / (FORM->choice ? sqrt(value) : value);
    uint32_t word = isnan(result) ? INT32_MAX : flushed(bits_of_double(result) >> 32, UPPER_WORD);
    TSRT_PUT(0, (uint64_t)word << 32);
}

COMPUTES(inverse_double_root, double, A < 0 ? DOUBLE_NAN : bits_of_double(1 / sqrt(A)))

// The rest, such as sqrt.approx, are left to the exact instructions.
ts_instruction_function *tsrt_decode_approximation(const tsrt_opcode *opcode,
                                                   const ts_instruction *instruction,
                                                   tsrt_form *form) {
    static ts_instruction_function *const *const tables[] = {
        sine, cosine, logarithm, power, tangent, inverse_root, divide};
    (void)instruction;
    if (!(form->flags & APPROX))
        return NULL;
    if (form->to == F64) {
        form->choice = !strcmp(opcode->name, "rsqrt");
        return form->flags & FTZ ? invert_upper_word : inverse_double_root;
    }
    int name = tsrt_which_name(opcode, "sin cos lg2 ex2 tanh rsqrt div");
    if (form->to == F32 && tsrt_which_name(opcode, "ex2 rsqrt") >= 0)
        return tables[name] == power ? power_quickly : inverse_root_quickly;
    return name < 0 ? NULL : tables[name][form->to];
}
