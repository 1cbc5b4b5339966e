#include "expr/arithmetic.h"

#include "model/floats.h"
#include "model/value.h"

#include <math.h>

static bool compare(ts_operation operation, long double a, long double b) {
    switch (operation) {
    case TS_EQUAL:
        return a == b;
    case TS_UNEQUAL:
        return a != b;
    case TS_LESS:
        return a < b;
    case TS_LESS_OR_EQUAL:
        return a <= b;
    case TS_GREATER:
        return a > b;
    default:
        return a >= b;
    }
}

// A double holds enough bits that rounding its result to float rounds correctly.
static double calculate_real(ts_operation operation, double a, double b) {
    switch (operation) {
    case TS_ADD:
        return a + b;
    case TS_SUBTRACT:
        return a - b;
    case TS_MULTIPLY:
        return a * b;
    default:
        return a / b;
    }
}

static uint64_t divide(ts_operation operation, bool is_signed, uint64_t a, uint64_t b) {
    if (!is_signed)
        return operation == TS_DIVIDE ? a / b : a % b;
    if ((int64_t)b == -1) // The smallest integer over -1 would trap.
        return operation == TS_DIVIDE ? -a : 0;
    return operation == TS_DIVIDE ? (int64_t)a / (int64_t)b : (int64_t)a % (int64_t)b;
}

static uint64_t calculate_integer(ts_operation operation, bool is_signed, uint64_t a, uint64_t b) {
    switch (operation) {
    case TS_ADD:
        return a + b;
    case TS_SUBTRACT:
        return a - b;
    case TS_MULTIPLY:
        return a * b;
    case TS_BIT_AND:
        return a & b;
    case TS_BIT_OR:
        return a | b;
    case TS_BIT_XOR:
        return a ^ b;
    case TS_SHIFT_LEFT:
        return a << b;
    case TS_SHIFT_RIGHT:
        return a >> b;
    default:
        return divide(operation, is_signed, a, b);
    }
}

const char *ts_calculate(const ts_node *node, uint64_t *left, uint64_t right) {
    ts_operation operation = node->operation;
    const ts_type *type = node->operands[0]->type;
    if (operation >= TS_EQUAL) {
        *left = compare(operation, ts_value_number(&(ts_value){type, .bits = *left}),
                        ts_value_number(&(ts_value){type, .bits = right}));
        return NULL;
    }
    if (type->kind == TS_FLOAT) {
        *left = ts_float_encode(type->format,
                                calculate_real(operation, ts_float_decode(type->format, *left),
                                               ts_float_decode(type->format, right)));
        return NULL;
    }
    if ((operation == TS_DIVIDE || operation == TS_REMAINDER) && !right)
        return "Division by zero";
    // C leaves these open, and what GDB makes of them depends on its version.
    if ((operation == TS_SHIFT_LEFT || operation == TS_SHIFT_RIGHT) && right >= 8 * type->size)
        return ts_ask_host;
    if (operation == TS_SHIFT_RIGHT && type->is_signed && (int64_t)*left < 0)
        return ts_ask_host;
    *left = ts_extend(calculate_integer(operation, type->is_signed, *left, right), 8 * type->size,
                      type->is_signed);
    return NULL;
}

const char *ts_convert(const ts_type *from, const ts_type *to, uint64_t *bits) {
    if (to->kind == TS_FLOAT) {
        // Rounding a 64-bit integer to float by way of double would round twice.
        long double number = ts_value_number(&(ts_value){from, .bits = *bits});
        if (from->size < 4 && number == 0 && signbit(number)) // GDB may drop this zero's sign.
            return ts_ask_host;
        *bits = ts_float_encode(to->format, to->format == TS_F32 ? (float)number : (double)number);
        return NULL;
    }
    if (from->kind == TS_FLOAT) {
        double number = ts_float_decode(from->format, *bits);
        if (!(fabs(number) < 0x1p63))
            return ts_ask_host;
        *bits = (int64_t)number;
    }
    *bits = to->kind == TS_BOOL ? *bits != 0 : ts_extend(*bits, 8 * to->size, to->is_signed);
    return NULL;
}
