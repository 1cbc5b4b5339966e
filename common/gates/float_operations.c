#include "gates/float_operations.h"

#include "gates/records.h"
#include "model/floats.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    ts_float_format format;
    uint32_t size, lanes;
    uint32_t range; // A conversion to a lower one can overflow.
} float_type;

static const float_type types[] = {
    {"f32", TS_F32, 4, 1, 4},     {"f64", TS_F64, 8, 1, 5},     {"f32x2", TS_F32, 8, 2, 4},
    {"tf32", TS_F32, 4, 1, 3},    {"bf16", TS_BF16, 2, 1, 2},   {"bf16x2", TS_BF16, 4, 2, 2},
    {"f16", TS_F16, 2, 1, 1},     {"f16x2", TS_F16, 4, 2, 1},   {"e4m3x2", TS_E4M3, 2, 2, 0},
    {"e5m2x2", TS_E5M2, 2, 2, 0}, {"e4m3x4", TS_E4M3, 4, 4, 0}, {"e5m2x4", TS_E5M2, 4, 4, 0},
};

static const struct {
    const char *name, *words, *formula;
    unsigned makes, keeps;
} arithmetic[] = {
    {"add", "addition", "$0 + $1", TS_NOT_FINITE, TS_NOT_FINITE},
    {"sub", "subtraction", "$0 - $1", TS_NOT_FINITE, TS_NOT_FINITE},
    {"mul", "multiplication", "$0 * $1", TS_NOT_FINITE, TS_NOT_FINITE},
    {"fma", "multiply-add", "$0 * $1 + $2", TS_NOT_FINITE, TS_NOT_FINITE},
    {"mad", "multiply-add", "$0 * $1 + $2", TS_NOT_FINITE, TS_NOT_FINITE},
    {"div", "division", "$0 / $1", TS_NOT_FINITE, TS_NANS},
    {"rcp", "reciprocal", "1 / $0", TS_INFINITIES, TS_NANS},
    {"sqrt", "square root", "sqrt($0)", TS_NANS, TS_NOT_FINITE},
    {"rsqrt", "reciprocal square root", "1 / sqrt($0)", TS_NOT_FINITE, TS_NANS},
    {"ex2", "exponential", "exp2($0)", TS_INFINITIES, TS_NANS},
    {"lg2", "logarithm", "log2($0)", TS_NOT_FINITE, TS_NOT_FINITE},
    {"sin", "sine", "sin($0)", TS_NANS, TS_NOT_FINITE},
    {"cos", "cosine", "cos($0)", TS_NANS, TS_NOT_FINITE},
    {"tanh", "hyperbolic tangent", "tanh($0)", 0, TS_NANS},
    {"min", "minimum", "min($*)", 0, 0},
    {"max", "maximum", "max($*)", 0, 0},
};

static const float_type *type_named(const char *name) {
    for (size_t i = 0; name && i < TS_COUNT(types); i++)
        if (ts_equal(types[i].name, name))
            return &types[i];
    return NULL;
}

static bool is_integer_type(const char *name) {
    return name[0] && strchr("usb", name[0]) && name[1] >= '1' && name[1] <= '9';
}

// These formats have neither a NaN nor an infinity.
static bool is_finite_type(const char *name) {
    return ts_starts_with(name, "e2m") || ts_starts_with(name, "e3m");
}

static ts_strings types_of(const ts_ptx_statement *instruction) {
    ts_strings found = {0};
    TS_EACH (name, instruction->modifiers)
        if (is_integer_type(*name) || type_named(*name) || is_finite_type(*name) ||
            ts_is_one_of(*name, "e4m3 e5m2 ue8m0x2"))
            *TS_PUSH(ts_scratch, found) = *name;
    return found;
}

static double value_of(const ts_ptx_operand *constant) {
    const char *digits = constant->text + strspn(constant->text, "-+( ");
    bool is_float = ts_starts_with(digits, "0f") || ts_starts_with(digits, "0F");
    return ts_float_decode(is_float ? TS_F32 : TS_F64, constant->number);
}

static unsigned kind_of(double value) {
    return isnan(value) ? TS_NANS : isinf(value) ? TS_INFINITIES : 0;
}

unsigned ts_kind_of_constant(const ts_ptx_operand *operand) {
    if (operand->kind != TS_PTX_INTEGER)
        return operand->kind == TS_PTX_FLOAT ? kind_of(value_of(operand)) : 0;
    uint64_t bits = operand->number;
    if (isinf(ts_float_decode(TS_F64, bits)) || isinf(ts_float_decode(TS_F32, bits)))
        return TS_INFINITIES;
    for (int shift = 0; shift < 32; shift += 16)
        if ((bits >> shift & 0x7fff) == 0x7c00 || (bits >> shift & 0x7fff) == 0x7f80)
            return TS_INFINITIES;
    return kind_of(ts_float_decode(TS_F32, bits));
}

static bool add_part(ts_float_operand *value, const ts_data_flow *flow, size_t statement,
                     const ts_ptx_operand *operand) {
    ts_float_part *part = TS_PUSH(ts_scratch, value->parts);
    part->operand = operand;
    if (operand->kind == TS_PTX_INTEGER) {
        part->bits = value->size == 8 ? operand->number : (uint32_t)operand->number;
        return true;
    }
    if (operand->kind == TS_PTX_FLOAT) {
        part->bits = ts_float_encode(value->size == 8 ? TS_F64 : TS_F32, value_of(operand));
        return value->size >= 4;
    }
    part->named = operand->kind == TS_PTX_NAME ? ts_register_at(flow, statement, operand) : NULL;
    return part->named && ts_register_size(part->named) == value->size &&
           !part->named->variable->vector && ts_equal(part->named->variable->space, "reg");
}

bool ts_add_float_parts(ts_float_operand *value, const ts_data_flow *flow, size_t statement,
                        const ts_ptx_operand *operand, const char *type) {
    const float_type *known = type_named(type);
    if (!known)
        return false;
    value->format = known->format;
    value->size = known->size;
    value->lanes = known->lanes;
    if (operand->kind != TS_PTX_VECTOR)
        return add_part(value, flow, statement, operand);
    TS_EACH (element, operand->items)
        if (!add_part(value, flow, statement, element))
            return false;
    return true;
}

typedef struct {
    const ts_data_flow *flow;
    const ts_ptx_statement *instruction;
    ts_strings types;
    ts_float_operation *operation;
} decoder;

static bool add_parts(const decoder *state, ts_float_operand *value, size_t operand,
                      const char *type) {
    return operand < state->instruction->operands.count &&
           ts_add_float_parts(value, state->flow, state->operation->statement,
                              &state->instruction->operands.items[operand], type);
}

static bool add_operand(const decoder *state, size_t operand, const char *type) {
    return add_parts(state, TS_PUSH(ts_scratch, state->operation->operands), operand, type);
}

static bool add_result(const decoder *state, const char *type) {
    return add_parts(state, &state->operation->result, 0, type);
}

static const char *last_type(const decoder *state) {
    return state->types.items[state->types.count - 1];
}

static void describe(const decoder *state, const char *words, const char *formula, unsigned makes,
                     unsigned keeps) {
    state->operation->words = words;
    state->operation->formula = formula;
    state->operation->makes = makes;
    state->operation->keeps = keeps;
}

static bool decode_arithmetic(const decoder *state) {
    size_t count = state->instruction->operands.count;
    for (size_t i = 0; i < TS_COUNT(arithmetic); i++) {
        if (!ts_equal(arithmetic[i].name, state->instruction->name))
            continue;
        describe(state, arithmetic[i].words, arithmetic[i].formula, arithmetic[i].makes,
                 arithmetic[i].keeps);
        // With two types, the last operand has the result's.
        for (size_t k = 1; k < count; k++)
            if (!add_operand(state, k, k + 1 == count ? state->types.items[0] : last_type(state)))
                return false;
        return count <= 4 && add_result(state, state->types.items[0]);
    }
    return false;
}

static bool decode_comparison(const decoder *state) {
    describe(state, "comparison", "compare($0, $1)", 0, 0);
    return add_operand(state, 1, last_type(state)) && add_operand(state, 2, last_type(state));
}

static bool decode_conversion(const decoder *state) {
    const char *target = state->types.items[0], *source = last_type(state);
    const float_type *to = type_named(target), *from = type_named(source);
    if (!from) {
        bool is_integer = is_integer_type(source);
        bool overflows = to && to->format == TS_F16 && is_integer && !strchr(source, '8');
        describe(state, "conversion of an integer", NULL, overflows ? TS_INFINITIES : 0, 0);
        return (is_integer || is_finite_type(source)) && add_result(state, target);
    }
    describe(state, "conversion", "convert($0)", to && to->range < from->range ? TS_INFINITIES : 0,
             to ? TS_NOT_FINITE : 0);
    // The last source goes into the lowest lane.
    ts_float_operand *sources = TS_PUSH(ts_scratch, state->operation->operands);
    size_t count = state->instruction->operands.count - ts_ptx_has(state->instruction, "rs");
    for (size_t k = count; k-- > 1;)
        if (!add_parts(state, sources, k, source))
            return false;
    if (!to)
        return is_integer_type(target) || is_finite_type(target);
    if (to->lanes == 4) // Here the sources come as a vector, highest first.
        sources->is_of_warp = true;
    return add_result(state, target);
}

static const char *fragment_type(const char *type) {
    if (ts_is_one_of(type, "f16 bf16"))
        return ts_format("%sx2", type);
    return ts_is_one_of(type, "e4m3 e5m2") ? ts_format("%sx4", type) : type;
}

static bool decode_matrix(const decoder *state) {
    const char *const *named = state->types.items;
    bool is_short = state->types.count == 2; // wmma leaves out the factors' type if it is f16.
    if (state->types.count < 4 && !is_short)
        return false;
    const char *operands[] = {is_short ? "f16" : named[1], is_short ? "f16" : named[2],
                              named[is_short ? 1 : 3]};
    state->operation->kind = TS_FLOAT_MATRIX;
    describe(state, "matrix multiply-add", NULL, TS_NOT_FINITE, TS_NOT_FINITE);
    for (size_t k = 0; k < TS_COUNT(operands); k++) {
        ts_float_operand *value = TS_PUSH(ts_scratch, state->operation->operands);
        value->is_of_warp = k < 2 || !ts_equal(operands[k], named[0]);
        if (!is_finite_type(operands[k]) &&
            !add_parts(state, value, k + 1, fragment_type(operands[k])))
            return false;
    }
    return add_result(state, fragment_type(named[0]));
}

static bool decode_atomic(const decoder *state) {
    const ts_ptx_statement *instruction = state->instruction;
    const char *type = last_type(state);
    bool has_result = ts_equal(instruction->name, "atom");
    if (!ts_ptx_has(instruction, "add") || !has_result ||
        ts_equal(instruction->operands.items[0].name, "_")) {
        describe(state, "atomic operation", "atomic($0)", 0, 0);
        return add_operand(state, 1 + has_result, type);
    }
    state->operation->kind = TS_FLOAT_ATOMIC;
    describe(state, "atomic addition", "$0 + $1", TS_NOT_FINITE, TS_NOT_FINITE);
    return add_operand(state, 0, type) && add_operand(state, 2, type) && add_result(state, type);
}

static bool is_infinity(const ts_data_flow *flow, const ts_ptx_statement *user, size_t index) {
    const ts_ptx_operand *operand = &user->operands.items[index];
    const ts_register *named = ts_register_at(flow, ts_index_of(flow, user), operand);
    if (named && named->writes == 1 && ts_equal(named->last_write->name, "mov") &&
        named->last_write->operands.count == 2)
        operand = &named->last_write->operands.items[1];
    return operand->kind == TS_PTX_FLOAT && value_of(operand) == INFINITY;
}

static bool is_logarithm(const ts_data_flow *flow, const ts_ptx_statement *instruction) {
    return instruction->operands.count == 4 && ts_equal(instruction->name, "fma") &&
           is_infinity(flow, instruction, 2) && is_infinity(flow, instruction, 3);
}

// CUDA's maths library gives its NaNs and infinities as constants, which would be no finding. Its
// inlined code has three ways to do so that hardly any other code has.
static bool decode_inlined_library(const decoder *state) {
    const ts_ptx_statement *instruction = state->instruction;
    const char *type = last_type(state);
    size_t count = instruction->operands.count;
    if (is_logarithm(state->flow, instruction)) {
        state->operation->kind = TS_FLOAT_LOGARITHM;
        describe(state, "logarithm", "log($0)", TS_NANS, TS_NOT_FINITE);
        return add_operand(state, 1, type) && add_result(state, type);
    }
    if (count == 3 && ts_equal(instruction->name, "add") && ts_equal(type, "f64") &&
        is_infinity(state->flow, instruction, 2)) {
        describe(state, "exponential", "exp($0)", TS_INFINITIES, TS_NANS);
        return add_operand(state, 1, type) && add_result(state, type);
    }
    return false;
}

// The compiler may have moved a change of sign or of base in between.
static const ts_ptx_statement *logarithm_behind(const ts_data_flow *flow,
                                                const ts_ptx_statement *user, size_t operand,
                                                int steps) {
    const ts_register *named =
        ts_register_at(flow, ts_index_of(flow, user), &user->operands.items[operand]);
    if (!named || named->writes > 2)
        return NULL;
    for (const ts_mention *mention = named->mentions; mention; mention = mention->next)
        if (mention->is_written && is_logarithm(flow, mention->statement))
            return mention->statement;
    const ts_ptx_statement *step = named->last_write;
    if (!steps || named->writes != 1 || !ts_is_one_of(step->name, "neg abs add sub mul div fma"))
        return NULL;
    const ts_ptx_statement *found = NULL;
    for (size_t k = 1; k < TS_MIN(step->operands.count, 3) && !found; k++)
        found = logarithm_behind(flow, step, k, steps - 1);
    return found;
}

static const ts_ptx_statement *logarithm_chosen_by(const decoder *state) {
    enum { MOST_STEPS = 3 };
    const ts_ptx_statement *choice = state->instruction;
    for (size_t k = 1; k <= 2 && choice->operands.count == 4; k++)
        if (choice->operands.items[k].kind == TS_PTX_FLOAT &&
            isinf(value_of(&choice->operands.items[k])))
            return logarithm_behind(state->flow, choice, 3 - k, MOST_STEPS);
    return NULL;
}

static bool decode_logarithm_of_zero(const decoder *state, const ts_ptx_statement *logarithm) {
    state->operation->kind = TS_FLOAT_LOGARITHM_OF_ZERO;
    describe(state, "logarithm", "log($0)", TS_INFINITIES, 0);
    return ts_add_float_parts(TS_PUSH(ts_scratch, state->operation->operands), state->flow,
                              state->operation->statement, &logarithm->operands.items[1],
                              last_type(state)) &&
           add_result(state, last_type(state));
}

// Such as powf's choice between 0 and infinity, or between a NaN and a power.
static bool decode_choice(const decoder *state) {
    const ts_ptx_statement *logarithm = logarithm_chosen_by(state);
    if (logarithm)
        return decode_logarithm_of_zero(state, logarithm);
    const ts_ptx_operand *operands = state->instruction->operands.items;
    if (state->instruction->operands.count != 4 || operands[1].kind != TS_PTX_FLOAT)
        return false;
    unsigned kind = isnan(value_of(&operands[1])) ? TS_NANS : 0;
    if (value_of(&operands[1]) == 0 && is_infinity(state->flow, state->instruction, 2))
        kind = TS_INFINITIES;
    describe(state, "choice of a special value", NULL, kind, 0);
    return kind && add_result(state, last_type(state));
}

static bool decode(const decoder *state) {
    const char *name = state->instruction->name;
    if (ts_is_one_of(name, "setp set"))
        return decode_comparison(state);
    if (ts_equal(name, "cvt"))
        return decode_conversion(state);
    if (ts_equal(name, "mma") || (ts_equal(name, "wmma") && ts_ptx_has(state->instruction, "mma")))
        return decode_matrix(state);
    if (ts_is_one_of(name, "atom red"))
        return decode_atomic(state);
    if (state->flow->table->module->is_debug)
        return decode_arithmetic(state);
    if (ts_equal(name, "selp"))
        return decode_choice(state);
    return decode_inlined_library(state) || (!state->operation->words && decode_arithmetic(state));
}

bool ts_has_float_type(const ts_ptx_statement *instruction) {
    TS_EACH (name, instruction->modifiers)
        if (type_named(*name))
            return true;
    return false;
}

static size_t number_count(const ts_float_operand *value) {
    return value->parts.count * value->lanes;
}

// Invalid PTX may have operands that do not match, or more than a record holds.
static bool is_well_formed(const ts_float_operation *operation) {
    const ts_float_operand *result = &operation->result;
    size_t words = result->parts.count * ((result->size + 3) / 4);
    TS_EACH (part, result->parts)
        if (!part->named)
            return false;
    TS_EACH (value, operation->operands) {
        if (operation->kind != TS_FLOAT_MATRIX && !value->parts.count)
            return false;
        words += value->parts.count * ((value->size + 3) / 4);
        if (result->parts.count && !value->is_of_warp &&
            number_count(value) != number_count(result))
            return false;
    }
    return words <= 2 * (TS_MOST_RECORD_VALUES - 1UL);
}

ts_float_operation *ts_float_operation_at(const ts_data_flow *flow, size_t statement) {
    const ts_ptx_statement *instruction = &flow->function->statements.items[statement];
    if (instruction->kind != TS_PTX_INSTRUCTION || instruction->operands.count < 2 ||
        !ts_has_float_type(instruction) || ts_is_one_of(instruction->name, "ld st mov"))
        return NULL;
    ts_float_operation operation = {.statement = statement, .source = statement};
    decoder state = {flow, instruction, types_of(instruction), &operation};
    if (!state.types.count || !decode(&state) || !is_well_formed(&operation))
        return NULL;
    operation.instruction = ts_mnemonic_of(instruction);
    if (ts_ptx_has(instruction, "sat"))
        operation.makes = operation.keeps = 0;
    if (ts_ptx_has(instruction, "relu") || ts_ptx_has(instruction, "oob"))
        operation.keeps = 0;
    if (ts_ptx_has(instruction, "satfinite")) {
        operation.makes &= TS_NANS;
        operation.keeps &= TS_NANS;
    }
    return ts_copy(ts_scratch, &operation, sizeof operation);
}

bool ts_hides_float_result(const ts_ptx_statement *instruction) {
    if (ts_equal(instruction->name, "tcgen05"))
        return ts_ptx_has(instruction, "mma");
    return ts_is_one_of(instruction->name, "red cp multimem") && ts_ptx_has(instruction, "add") &&
           ts_has_float_type(instruction);
}
