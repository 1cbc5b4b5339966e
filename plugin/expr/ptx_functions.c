#include "expr/ptx_functions.h"

#include "expr/functions.h"
#include "expr/ptx_numbers.h"

#include <string.h>

typedef struct {
    ts_ptx_code *code;
    const ts_type *type; // Of the arguments.
    const char *const *x;
    size_t count;
    const char *detail; // From the table.
} call_of;

static const char *test(const call_of *call, const char *property, const char *bits) {
    ts_ptx_real real = ts_ptx_decode(call->code, call->type, bits);
    return ts_predicate(call->code, "testp.%s.%s %s", property, real.type, real.number);
}

static const char *classify(const call_of *call) {
    return ts_ptx_flag(call->code, test(call, call->detail, call->x[0]));
}

static const char *sign_bit(const call_of *call) {
    if (call->type->kind != TS_FLOAT && !call->type->is_signed)
        return ts_ptx_constant(call->code, 0);
    return ts_ptx_extract(call->code, call->x[0], 8 * call->type->size - 1, 1, false);
}

static const char *has_sign(const call_of *call) {
    return ts_ptx_truth(call->code, &ts_long, sign_bit(call));
}

static const char *sign_of_infinity(const call_of *call) {
    const char *sign = ts_wide(call->code, "selp.b64 -1, 1, %s", has_sign(call));
    return ts_wide(call->code, "selp.b64 %s, 0, %s", sign, test(call, "infinite", call->x[0]));
}

static const char *absolute(const call_of *call) {
    if (call->type->kind == TS_FLOAT)
        return ts_ptx_extract(call->code, call->x[0], 0, 8 * call->type->size - 1, false);
    return call->type->is_signed ? ts_wide(call->code, "abs.s64 %s", call->x[0]) : call->x[0];
}

// A number wins over NaN, and -0 is the smaller zero.
static const char *extreme(const call_of *call) {
    ts_ptx_code *code = call->code;
    const char *a = call->x[0], *b = call->x[1];
    if (call->type->kind != TS_FLOAT)
        return ts_wide(code, "%s.%c64 %s, %s", call->detail, call->type->is_signed ? 's' : 'u', a,
                       b);
    const char *is_equal = ts_ptx_compare(code, TS_EQUAL, call->type, a, b);
    const char *is_lower_zero = ts_ptx_both(code, is_equal, has_sign(call));
    const char *is_less = ts_predicate(code, "or.pred %s, %s", is_lower_zero,
                                       ts_ptx_compare(code, TS_LESS, call->type, a, b));
    bool is_maximum = ts_equal(call->detail, "max");
    const char *chosen =
        ts_wide(code, "selp.b64 %s, %s, %s", is_maximum ? b : a, is_maximum ? a : b, is_less);
    chosen = ts_wide(code, "selp.b64 %s, %s, %s", a, chosen, test(call, "notanumber", b));
    return ts_wide(code, "selp.b64 %s, %s, %s", b, chosen, test(call, "notanumber", a));
}

// PTX's copysign takes the sign first, and its conversions name two types.
static const char *one_instruction(const call_of *call) {
    ts_ptx_real real = {0};
    ts_text operands = {0};
    for (size_t index = 0; index < call->count; index++) {
        size_t taken = ts_equal(call->detail, "copysign") ? 1 - index : index;
        real = ts_ptx_decode(call->code, call->type, call->x[taken]);
        ts_addf(&operands, "%s%s", index ? ", " : "", real.number);
    }
    const char *types =
        ts_starts_with(call->detail, "cvt") ? ts_format("%s.%s", real.type, real.type) : real.type;
    return ts_ptx_encode(call->code, call->type,
                         ts_ptx_compute(call->code, real.width, "%s.%s %s", call->detail, types,
                                        ts_string(&operands)));
}

// Adding a half is exact enough if it rounds towards zero.
static const char *round_away(const call_of *call) {
    ts_ptx_code *code = call->code;
    ts_ptx_real x = ts_ptx_decode(code, call->type, call->x[0]);
    const char *half = ts_ptx_compute(code, x.width, "copysign.%s %s, 0.5", x.type, x.number);
    const char *sum = ts_ptx_compute(code, x.width, "add.rz.%s %s, %s", x.type, x.number, half);
    return ts_ptx_encode(code, call->type,
                         ts_ptx_compute(code, x.width, "cvt.rzi.%s.%s %s", x.type, x.type, sum));
}

static const char *count_bits(const call_of *call) {
    uint32_t width = 8 * call->type->size;
    const char *bits = width == 64 ? call->x[0] : ts_ptx_low_word(call->code, call->x[0]);
    return ts_wide(call->code, "cvt.u64.u32 %s",
                   ts_word(call->code, "%s.b%u %s", call->detail, width, bits));
}

static const char *first_one(const call_of *call) {
    ts_ptx_code *code = call->code;
    const char *lowest =
        ts_wide(code, "and.b64 %s, %s", call->x[0], ts_wide(code, "neg.s64 %s", call->x[0]));
    return ts_wide(code, "cvt.u64.u32 %s",
                   ts_word(code, "sub.u32 64, %s", ts_word(code, "clz.b64 %s", lowest)));
}

static const struct {
    const char *names;
    const char *(*write)(const call_of *call);
    const char *detail;
} FUNCTIONS[] = {
    {" isnan __isnan __hisnan ", classify, "notanumber"},
    {" isinf __isinf ", classify, "infinite"},
    {" isfinite __finite ", classify, "finite"},
    {" signbit ", sign_bit},
    {" __hisinf ", sign_of_infinity},
    {" abs __habs labs llabs fabs ", absolute},
    {" min __hmin umin llmin ullmin fmin ", extreme, "min"},
    {" max __hmax umax llmax ullmax fmax ", extreme, "max"},
    {" fma ", one_instruction, "fma.rn"},
    {" sqrt ", one_instruction, "sqrt.rn"},
    {" floor ", one_instruction, "cvt.rmi"},
    {" ceil ", one_instruction, "cvt.rpi"},
    {" trunc ", one_instruction, "cvt.rzi"},
    {" rint nearbyint ", one_instruction, "cvt.rni"},
    {" copysign ", one_instruction, "copysign"},
    {" round ", round_away},
    {" __popc __popcll ", count_bits, "popc"},
    {" __clz __clzll ", count_bits, "clz"},
    {" __ffs __ffsll ", first_one},
};

const char *ts_ptx_call(ts_ptx_code *code, const ts_node *call, const char *const *arguments) {
    ts_called called = ts_called_function(call);
    const char *bits = called.keeps_bits ? arguments[0] : NULL;
    const char *word = ts_format(" %s ", called.name);
    for (size_t index = 0; !bits && index < TS_COUNT(FUNCTIONS); index++)
        if (strstr(FUNCTIONS[index].names, word))
            bits = FUNCTIONS[index].write(&(call_of){code, call->operands[0]->type, arguments,
                                                     called.arity, FUNCTIONS[index].detail});
    return bits ? ts_ptx_extract(code, bits, 0, 8 * called.result->size, called.result->is_signed)
                : ts_ptx_fail(code);
}
