#include "expr/functions.h"

#include "expr/operators.h"
#include "model/floats.h"
#include "model/value.h"

#include <math.h>
#include <string.h>

// The arguments are converted to one type. `parameter` is that, or else they decide it.
typedef struct ts_function {
    const char *name;
    size_t arity;
    enum { REAL, ANY_NUMBER } overloads;
    const ts_type *parameter, *result; // With no `result`, it has that type too.
    // With none of these, the result has the bits of the argument.
    double (*unary)(double);
    double (*binary)(double, double);
    uint64_t (*on_bits)(const ts_type *type, const uint64_t *arguments);
} function;

static long double number(const ts_type *type, uint64_t bits) {
    return ts_value_number(&(ts_value){type, .bits = bits});
}

static uint64_t is_nan(const ts_type *type, const uint64_t *x) {
    return isnan(number(type, *x)) != 0;
}

static uint64_t is_infinite(const ts_type *type, const uint64_t *x) {
    return isinf(number(type, *x)) != 0;
}

static uint64_t is_finite(const ts_type *type, const uint64_t *x) {
    return isfinite(number(type, *x)) != 0;
}

static uint64_t has_sign(const ts_type *type, const uint64_t *x) {
    return signbit(number(type, *x)) != 0;
}

static uint64_t sign_of_infinity(const ts_type *type, const uint64_t *x) {
    return has_sign(type, x) ? -is_infinite(type, x) : is_infinite(type, x);
}

static uint64_t absolute(const ts_type *type, const uint64_t *x) {
    if (type->kind == TS_FLOAT)
        return ts_extend(*x, 8 * type->size - 1, false);
    return has_sign(type, x) ? -*x : *x;
}

// A number wins over NaN, and -0 is the smaller zero.
static uint64_t extreme(const ts_type *type, const uint64_t *x, bool is_maximum) {
    long double a = number(type, x[0]), b = number(type, x[1]);
    if (isunordered(a, b))
        return isnan(a) ? x[1] : x[0];
    bool is_less = a == b ? has_sign(type, x) : a < b;
    return is_less == is_maximum ? x[1] : x[0];
}

static uint64_t minimum(const ts_type *type, const uint64_t *x) {
    return extreme(type, x, false);
}

static uint64_t maximum(const ts_type *type, const uint64_t *x) {
    return extreme(type, x, true);
}

static uint64_t fused(const ts_type *type, const uint64_t *x) {
    double a = ts_float_decode(type->format, x[0]), b = ts_float_decode(type->format, x[1]),
           c = ts_float_decode(type->format, x[2]);
    return ts_float_encode(type->format,
                           type->size == 8 ? fma(a, b, c) : fmaf((float)a, (float)b, (float)c));
}

static uint64_t count_ones(const ts_type *type, const uint64_t *x) {
    return __builtin_popcountll(ts_extend(*x, 8 * type->size, false));
}

static uint64_t leading_zeros(const ts_type *type, const uint64_t *x) {
    return 8 * type->size - (*x ? 64 - __builtin_clzll(*x) : 0);
}

static uint64_t first_one(const ts_type *type, const uint64_t *x) {
    (void)type;
    return __builtin_ffsll((long long)*x);
}

static double reciprocal_root(double x) {
    return 1 / sqrt(x);
}

static const ts_type unsigned_short = {.kind = TS_INT, .size = 2, .name = "unsigned short"};

// Each REAL function with no `parameter` also has a name that ends in f, and takes floats.
static const function FUNCTIONS[] = {
    {"isnan", 1, .result = &ts_bool, .on_bits = is_nan},
    {"isinf", 1, .result = &ts_bool, .on_bits = is_infinite},
    {"isfinite", 1, .result = &ts_bool, .on_bits = is_finite},
    {"signbit", 1, .result = &ts_bool, .on_bits = has_sign},
    {"__isnan", 1, .result = &ts_int, .on_bits = is_nan},
    {"__isinf", 1, .result = &ts_int, .on_bits = is_infinite},
    {"__finite", 1, .result = &ts_int, .on_bits = is_finite},
    {"__hisnan", 1, .result = &ts_bool, .on_bits = is_nan},
    {"__hisinf", 1, .result = &ts_int, .on_bits = sign_of_infinity},
    {"abs", 1, ANY_NUMBER, .on_bits = absolute},
    {"min", 2, ANY_NUMBER, .on_bits = minimum},
    {"max", 2, ANY_NUMBER, .on_bits = maximum},
    {"__habs", 1, ANY_NUMBER, .on_bits = absolute},
    {"__hmin", 2, ANY_NUMBER, .on_bits = minimum},
    {"__hmax", 2, ANY_NUMBER, .on_bits = maximum},
    {"labs", 1, .parameter = &ts_long, .on_bits = absolute},
    {"llabs", 1, .parameter = &ts_long, .on_bits = absolute},
    {"umin", 2, .parameter = &ts_unsigned, .on_bits = minimum},
    {"umax", 2, .parameter = &ts_unsigned, .on_bits = maximum},
    {"llmin", 2, .parameter = &ts_long, .on_bits = minimum},
    {"llmax", 2, .parameter = &ts_long, .on_bits = maximum},
    {"ullmin", 2, .parameter = &ts_unsigned_long, .on_bits = minimum},
    {"ullmax", 2, .parameter = &ts_unsigned_long, .on_bits = maximum},
    {"fabs", 1, .on_bits = absolute},
    {"fmin", 2, .on_bits = minimum},
    {"fmax", 2, .on_bits = maximum},
    {"fma", 3, .on_bits = fused},
    {"sqrt", 1, .unary = sqrt},
    {"rsqrt", 1, .unary = reciprocal_root},
    {"cbrt", 1, .unary = cbrt},
    {"floor", 1, .unary = floor},
    {"ceil", 1, .unary = ceil},
    {"trunc", 1, .unary = trunc},
    {"round", 1, .unary = round},
    {"rint", 1, .unary = rint},
    {"nearbyint", 1, .unary = nearbyint},
    {"exp", 1, .unary = exp},
    {"exp2", 1, .unary = exp2},
    {"expm1", 1, .unary = expm1},
    {"log", 1, .unary = log},
    {"log2", 1, .unary = log2},
    {"log10", 1, .unary = log10},
    {"log1p", 1, .unary = log1p},
    {"sin", 1, .unary = sin},
    {"cos", 1, .unary = cos},
    {"tan", 1, .unary = tan},
    {"asin", 1, .unary = asin},
    {"acos", 1, .unary = acos},
    {"atan", 1, .unary = atan},
    {"tanh", 1, .unary = tanh},
    {"erf", 1, .unary = erf},
    {"fmod", 2, .binary = fmod},
    {"remainder", 2, .binary = remainder},
    {"fdim", 2, .binary = fdim},
    {"copysign", 2, .binary = copysign},
    {"pow", 2, .binary = pow},
    {"hypot", 2, .binary = hypot},
    {"atan2", 2, .binary = atan2},
    {"__popc", 1, .parameter = &ts_unsigned, &ts_int, .on_bits = count_ones},
    {"__popcll", 1, .parameter = &ts_unsigned_long, &ts_int, .on_bits = count_ones},
    {"__clz", 1, .parameter = &ts_unsigned, &ts_int, .on_bits = leading_zeros},
    {"__clzll", 1, .parameter = &ts_unsigned_long, &ts_int, .on_bits = leading_zeros},
    {"__ffs", 1, .parameter = &ts_unsigned, &ts_int, .on_bits = first_one},
    {"__ffsll", 1, .parameter = &ts_unsigned_long, &ts_int, .on_bits = first_one},
    {"__half2float", 1, .parameter = &ts_float},
    {"__bfloat162float", 1, .parameter = &ts_float},
    {"__float2half", 1, .parameter = &ts_half},
    {"__float2bfloat16", 1, .parameter = &ts_bfloat16},
    {"__float_as_int", 1, .parameter = &ts_float, &ts_int},
    {"__float_as_uint", 1, .parameter = &ts_float, &ts_unsigned},
    {"__int_as_float", 1, .parameter = &ts_int, &ts_float},
    {"__uint_as_float", 1, .parameter = &ts_unsigned, &ts_float},
    {"__double_as_longlong", 1, .parameter = &ts_double, &ts_long},
    {"__longlong_as_double", 1, .parameter = &ts_long, &ts_double},
    {"__half_as_ushort", 1, .parameter = &ts_half, &unsigned_short},
    {"__ushort_as_half", 1, .parameter = &unsigned_short, &ts_half},
    {"__bfloat16_as_ushort", 1, .parameter = &ts_bfloat16, &unsigned_short},
    {"__ushort_as_bfloat16", 1, .parameter = &unsigned_short, &ts_bfloat16},
};

static const function *function_named(const char *name, const ts_type **parameter) {
    static const char *const namespaces[] = {"::", "cuda::", "std::"};
    for (size_t index = 0; index < TS_COUNT(namespaces); index++)
        name += ts_starts_with(name, namespaces[index]) ? strlen(namespaces[index]) : 0;
    for (const function *each = FUNCTIONS; each < FUNCTIONS + TS_COUNT(FUNCTIONS); each++) {
        const char *suffix = ts_starts_with(name, each->name) ? name + strlen(each->name) : NULL;
        bool takes_floats = ts_equal(suffix, "f") && each->overloads == REAL && !each->parameter;
        *parameter = takes_floats ? &ts_float : each->parameter;
        if (takes_floats || ts_equal(suffix, ""))
            return each;
    }
    return NULL;
}

// As in <cmath>, an integer counts as a double.
static const ts_type *real_type(const ts_node *const *arguments, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (arguments[index]->type->kind != TS_FLOAT || arguments[index]->type->size == 8)
            return &ts_double;
    return &ts_float;
}

bool ts_call_function(const char *name, const ts_node *const *arguments, size_t count,
                      const ts_node **call) {
    const ts_type *type;
    const function *called = function_named(name, &type);
    *call = NULL;
    if (!called || count != called->arity)
        return called;
    for (size_t index = 0; index < count; index++)
        if (!ts_is_arithmetic(arguments[index]->type))
            return true;
    if (!type)
        type = called->overloads == REAL ? real_type(arguments, count)
                                         : ts_common_type(arguments[0], arguments[count - 1]);
    ts_node *node = ts_new_node((ts_node){TS_CALL, called->result ?: type, .function = called});
    for (size_t index = 0; index < count; index++)
        node->operands[index] = ts_cast(type, arguments[index]);
    *call = node;
    return true;
}

uint64_t ts_function_result(const ts_node *call, const uint64_t *arguments) {
    const function *called = call->function;
    const ts_type *type = call->operands[0]->type;
    if (called->unary || called->binary) {
        double x = ts_float_decode(type->format, arguments[0]);
        return ts_float_encode(
            type->format, called->unary
                              ? called->unary(x)
                              : called->binary(x, ts_float_decode(type->format, arguments[1])));
    }
    const ts_type *result = called->result ?: type;
    return ts_extend(called->on_bits ? called->on_bits(type, arguments) : *arguments,
                     8 * result->size, result->is_signed);
}

ts_called ts_called_function(const ts_node *call) {
    const function *called = call->function;
    return (ts_called){called->name, called->arity, called->result ?: call->operands[0]->type,
                       !called->unary && !called->binary && !called->on_bits};
}
