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

// A double holds enough bits that rounding its result to a narrower format rounds correctly.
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

// The GPU does not wrap the count, as most CPUs do.
static uint64_t shift(ts_operation operation, bool is_signed, uint64_t bits, uint64_t count) {
    if (operation == TS_SHIFT_RIGHT && is_signed)
        return (int64_t)bits >> TS_MIN(count, 63);
    return count > 63 ? 0 : operation == TS_SHIFT_LEFT ? bits << count : bits >> count;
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
    case TS_SHIFT_RIGHT:
        return shift(operation, is_signed, a, b);
    case TS_REBASE:
        return a ? a + b : 0;
    default:
        return divide(operation, is_signed, a, b);
    }
}

static const char *take_element(const ts_type *array, uint64_t *bits, uint64_t index) {
    const ts_type *element = array->element;
    if (index >= array->length)
        return "outside the array";
    *bits = ts_extend(*bits >> 8 * element->size * index, 8 * element->size, element->is_signed);
    return NULL;
}

const char *ts_calculate(const ts_node *node, uint64_t *left, uint64_t right) {
    ts_operation operation = node->operation;
    const ts_type *type = node->operands[0]->type;
    if (operation == TS_ELEMENT)
        return take_element(type, left, right);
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
    *left = ts_extend(calculate_integer(operation, type->is_signed, *left, right), 8 * type->size,
                      type->is_signed);
    return NULL;
}

// C++ leaves a number that is out of range open, and the GPU gives the nearest that is within it.
static uint64_t saturate(double number, const ts_type *from, const ts_type *to) {
    // nvcc takes a float to a short or a char by way of 32 bits. CUDA's halves go directly.
    int width = 8 * (int)(ts_is_narrow_float(from) ? to->size : TS_MAX(to->size, 4));
    if (isnan(number))
        return from->size == 8 || width == 64 ? 1ULL << (width - 1) : 0;
    long double past = ldexpl(1, width - to->is_signed);
    long double within = fminl(fmaxl(number, to->is_signed ? -past : 0), past - 1);
    return to->is_signed ? (uint64_t)(int64_t)within : (uint64_t)within;
}

uint64_t ts_convert(const ts_type *from, const ts_type *to, uint64_t bits) {
    ts_value value = {from, .bits = bits};
    if (to->kind == TS_BOOL)
        return ts_value_truth(&value);
    if (to->kind == TS_FLOAT)
        return ts_float_encode(to->format, ts_value_number(&value));
    if (from->kind == TS_FLOAT)
        bits = saturate(ts_float_decode(from->format, bits), from, to);
    return ts_extend(bits, 8 * to->size, to->is_signed);
}
