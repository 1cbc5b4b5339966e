#include "gates/float_tests.h"

#include "model/floats.h"

#include <inttypes.h>
#include <math.h>

// Numbers are told apart by their bits without the sign.
typedef struct {
    uint32_t width;
    uint64_t least_special, least_nan;
} encoding;

static const encoding encodings[] = {
    [TS_F64] = {64, 0x7ff0000000000000, 0x7ff0000000000001},
    [TS_F32] = {32, 0x7f800000, 0x7f800001},
    [TS_F16] = {16, 0x7c00, 0x7c01},
    [TS_BF16] = {16, 0x7f80, 0x7f81},
    [TS_E4M3] = {8, 0x7f, 0x7f},
    [TS_E5M2] = {8, 0x7c, 0x7d},
};

unsigned ts_findable_kinds(const ts_float_operation *operation) {
    unsigned kinds = operation->makes;
    TS_EACH (value, operation->operands)
        TS_EACH (part, value->parts)
            kinds |= part->unreported;
    return kinds;
}

// Builds one predicate from a row of comparisons.
typedef struct {
    ts_text *text;
    const char *result;
    const char *joiner; // "and" or "or".
    const char *so_far; // NULL at first.
} chain;

static void compare(chain *row, const char *relation, char type, uint32_t width, const char *left,
                    const char *right) {
    if (row->so_far)
        ts_addf(row->text, "setp.%s.%s.%c%u %s, %s, %s, %s;\n", relation, row->joiner, type, width,
                row->result, left, right, row->so_far);
    else
        ts_addf(row->text, "setp.%s.%c%u %s, %s, %s;\n", relation, type, width, row->result, left,
                right);
    row->so_far = row->result;
}

static const char *hex(uint64_t bits) {
    return ts_format("0x%" PRIx64, bits);
}

static const char *scratch_of(uint32_t width) {
    return width == 16 ? "%ts_bits16" : width == 32 ? "%ts_bits32" : "%ts_bits64";
}

static bool is_wide(const ts_float_operand *value) {
    return value->lanes == 1 && value->size >= 4;
}

// Adding to each lane's magnitude carries into its sign exactly where the magnitude is too large.
static void test_all_lanes(chain *row, const ts_float_operand *value, const char *name,
                           unsigned kinds) {
    encoding code = encodings[value->format];
    uint64_t sign = 1ULL << (code.width - 1), each_lane = 0;
    for (uint32_t lane = 0; lane < value->lanes; lane++)
        each_lane |= 1ULL << lane * code.width;
    uint64_t least = kinds & TS_INFINITIES ? code.least_special : code.least_nan;
    uint32_t width = 8 * value->size;
    const char *bits = scratch_of(width);
    ts_addf(row->text, "and.b%u %s, %s, %s;\n", width, bits, name, hex((sign - 1) * each_lane));
    if (value->lanes == 1) {
        compare(row, "ge", 'u', width, bits, hex(least));
        return;
    }
    ts_addf(row->text, "add.u%u %s, %s, %s;\n", width, bits, bits, hex((sign - least) * each_lane));
    ts_addf(row->text, "and.b%u %s, %s, %s;\n", width, bits, bits, hex(sign * each_lane));
    compare(row, "ne", 'u', width, bits, "0");
}

// One comparison finds a NaN in either of two numbers. `waiting` has the first, by size.
static void test_quickly(chain *row, const char **waiting, const ts_float_operand *value) {
    uint32_t width = 8 * value->size;
    TS_EACH (part, value->parts) {
        unsigned kinds = part->quick_test;
        if (!kinds)
            continue;
        if (!is_wide(value)) {
            test_all_lanes(row, value, part->text, kinds);
        } else if (kinds & TS_INFINITIES) {
            ts_addf(row->text, "abs.f%u %s, %s;\n", width, scratch_of(width), part->text);
            compare(row, "geu", 'f', width, scratch_of(width),
                    width == 32 ? "0f7F800000" : "0d7FF0000000000000");
        } else if (waiting[value->size]) {
            compare(row, "nan", 'f', width, waiting[value->size], part->text);
            waiting[value->size] = NULL;
        } else {
            waiting[value->size] = part->text;
        }
    }
}

bool ts_add_quick_test(ts_text *text, ts_float_operations operations) {
    chain row = {text, "%ts_q", "or"};
    const char *waiting[9] = {0};
    TS_EACH (operation, operations) {
        TS_EACH (value, (*operation)->operands)
            test_quickly(&row, waiting, value);
        test_quickly(&row, waiting, &(*operation)->result);
    }
    for (uint32_t size = 0; size < TS_COUNT(waiting); size++)
        if (waiting[size])
            compare(&row, "nan", 'f', 8 * size, waiting[size], waiting[size]);
    return row.so_far;
}

static void test_number(chain *row, const ts_float_operand *value, const char *name, uint32_t lane,
                        unsigned kind, bool is_wanted) {
    encoding code = encodings[value->format];
    uint32_t width = 8 * value->size, shift = lane * code.width;
    if (kind == TS_NANS && is_wide(value)) {
        compare(row, is_wanted ? "nan" : "num", 'f', width, name, name);
        return;
    }
    uint64_t magnitude = (1ULL << (code.width - 1)) - 1;
    const char *bits = scratch_of(width);
    ts_addf(row->text, "and.b%u %s, %s, %s;\n", width, bits, name, hex(magnitude << shift));
    if (kind == TS_NANS) {
        compare(row, is_wanted ? "ge" : "lt", 'u', width, bits, hex(code.least_nan << shift));
        return;
    }
    // A format with no infinity gets a magnitude that no number has.
    uint64_t infinity = code.least_special < code.least_nan ? code.least_special : magnitude + 1;
    compare(row, is_wanted ? "eq" : "ne", 'u', width, bits, hex(infinity << shift));
}

static void give_verdict(ts_text *text, unsigned kind, size_t verdict) {
    ts_addf(text, "@%%ts_q mov.b32 %%ts_word%d, %zu;\n", kind == TS_INFINITIES, verdict);
}

// It gives the predicate under which the operation can have made one at all.
static const char *test_warp(ts_text *text, const ts_float_operation *operation, unsigned kind) {
    chain row = {text, "%ts_q", "and"};
    TS_EACH (value, operation->operands)
        TS_EACH (part, value->parts)
            for (uint32_t lane = 0; value->is_of_warp && part->named && lane < value->lanes; lane++)
                test_number(&row, value, part->text, lane, kind, false);
    if (!row.so_far)
        return operation->counts;
    ts_add(text,
           "activemask.b32 %ts_bits32;\nvote.sync.all.pred %ts_possible, %ts_q, %ts_bits32;\n");
    if (operation->counts)
        ts_addf(text, "and.pred %%ts_possible, %%ts_possible, %s;\n", operation->counts);
    return "%ts_possible";
}

static bool has_constant_infinity(const ts_float_operation *operation, size_t number) {
    TS_EACH (value, operation->operands) {
        if (value->is_of_warp)
            continue;
        const ts_float_part *part = &value->parts.items[number / value->lanes];
        uint32_t shift = number % value->lanes * encodings[value->format].width;
        if (!part->named && isinf(ts_float_decode(value->format, part->bits >> shift)))
            return true;
    }
    return false;
}

// Without the addend, a NaN counts as made where a factor is infinite.
static const char *test_factors(ts_text *text, const ts_float_operation *operation) {
    chain row = {text, "%ts_possible", "or"};
    TS_EACH (value, operation->operands)
        TS_EACH (part, value->parts)
            test_number(&row, value, part->text, 0, TS_INFINITIES, true);
    if (operation->counts)
        ts_addf(text, "and.pred %%ts_possible, %%ts_possible, %s;\n", operation->counts);
    return row.result;
}

static void test_made(ts_text *text, const ts_float_operation *operation, unsigned kind,
                      size_t base) {
    const char *counts = operation->kind == TS_FLOAT_ACCUMULATION
                             ? test_factors(text, operation)
                             : test_warp(text, operation, kind);
    const ts_float_operand *result = &operation->result;
    for (size_t number = 0; number < result->parts.count * result->lanes; number++) {
        if (kind == TS_INFINITIES && has_constant_infinity(operation, number))
            continue;
        chain row = {text, "%ts_q", "and", counts};
        test_number(&row, result, result->parts.items[number / result->lanes].text,
                    number % result->lanes, kind, true);
        TS_EACH (value, operation->operands) {
            if (value->is_of_warp)
                continue;
            const ts_float_part *part = &value->parts.items[number / value->lanes];
            if (part->named && (!value->is_constant || kind == TS_INFINITIES))
                test_number(&row, value, part->text, number % value->lanes, kind, false);
        }
        give_verdict(text, kind, base + TS_VERDICT_MADE);
    }
}

static void test_used(ts_text *text, const ts_float_operation *operation, unsigned kind,
                      size_t base) {
    for (size_t k = operation->operands.count; k--;) {
        const ts_float_operand *value = &operation->operands.items[k];
        chain row = {text, "%ts_q", "or"};
        TS_EACH (part, value->parts)
            for (uint32_t lane = 0; part->unreported & kind && lane < value->lanes; lane++)
                test_number(&row, value,
                            kind == TS_INFINITIES && part->unmasked ? part->unmasked : part->text,
                            lane, kind, true);
        if (row.so_far && operation->counts)
            ts_addf(text, "and.pred %%ts_q, %%ts_q, %s;\n", operation->counts);
        if (row.so_far)
            give_verdict(text, kind, base + TS_VERDICT_USED + k);
    }
}

static uint32_t set_words(ts_text *text, const char *guard, const ts_float_operand *value,
                          uint32_t word) {
    TS_EACH (part, value->parts) {
        if (value->size == 8 && !part->named)
            ts_addf(text, "%smov.b32 %%ts_word%u, %s;\n%smov.b32 %%ts_word%u, %s;\n", guard, word,
                    hex((uint32_t)part->bits), guard, word + 1, hex(part->bits >> 32));
        else if (value->size == 8)
            ts_addf(text, "%smov.b64 {%%ts_word%u, %%ts_word%u}, %s;\n", guard, word, word + 1,
                    part->text);
        else if (!part->named)
            ts_addf(text, "%smov.b32 %%ts_word%u, %s;\n", guard, word, hex(part->bits));
        else if (value->size == 2)
            ts_addf(text, "%smov.b32 %%ts_word%u, {%s, %s};\n", guard, word, part->text,
                    part->text);
        else
            ts_addf(text, "%smov.b32 %%ts_word%u, %s;\n", guard, word, part->text);
        word += (value->size + 3) / 4;
    }
    return word;
}

// It gives the number of values.
static uint32_t set_values(ts_text *text, ts_float_operations operations, unsigned kinds) {
    ts_text moves = {0};
    uint32_t first_count = 0, count = 0;
    if (operations.count > 1)
        ts_addf(&moves, "shr.u32 %%ts_bits32, %%ts_word%d, %d;\n", kinds == TS_INFINITIES,
                __builtin_ctz(TS_VERDICT_STEP));
    for (size_t i = 0; i < operations.count; i++) {
        const char *guard = i ? "@%ts_q " : "";
        if (i)
            ts_addf(&moves, "setp.eq.u32 %%ts_q, %%ts_bits32, %zu;\n", i);
        uint32_t word = TS_VERDICT_WORDS;
        TS_EACH (value, operations.items[i]->operands)
            word = set_words(&moves, guard, value, word);
        word = set_words(&moves, guard, &operations.items[i]->result, word);
        first_count = first_count ?: word;
        count = TS_MAX(count, (word + 1) / 2);
    }
    // A register that is only written under a guard would be live throughout the function.
    for (uint32_t word = first_count; word < 2 * count; word++)
        ts_addf(text, "mov.b32 %%ts_word%u, 0;\n", word);
    ts_add(text, ts_string(&moves));
    for (uint32_t i = 0; i < count; i++)
        ts_addf(text, "mov.b64 %%ts_value%u, {%%ts_word%u, %%ts_word%u};\n", i, 2 * i, 2 * i + 1);
    return count;
}

static void set_slots(ts_gate *gate, unsigned kinds) {
    const size_t offsets[] = {offsetof(ts_gate_control, nan_slots),
                              offsetof(ts_gate_control, infinity_slots)};
    ts_add(&gate->text, "mov.b32 %ts_slots, 0;\n");
    for (int word = 0; word < TS_VERDICT_WORDS; word++) {
        if (!(kinds >> word & 1))
            continue;
        ts_load_control(gate, "%ts_bits32", offsets[word]);
        ts_addf(&gate->text,
                "setp.ne.u32 %%ts_q, %%ts_word%d, 0;\n"
                "@%%ts_q or.b32 %%ts_slots, %%ts_slots, %%ts_bits32;\n",
                word);
    }
}

static ts_float_operation *keep(ts_arena *arena, const ts_float_operation *operation) {
    ts_float_operation *kept = ts_copy(arena, operation, sizeof *operation);
    kept->words = ts_keep(arena, operation->words);
    kept->instruction = ts_keep(arena, operation->instruction);
    kept->formula = ts_keep(arena, operation->formula);
    kept->counts = NULL;
    kept->result.parts.items = NULL;
    kept->operands = (__typeof__(kept->operands)){0};
    TS_EACH (value, operation->operands) {
        ts_float_operand *copy = TS_PUSH(arena, kept->operands);
        *copy = *value;
        copy->parts.items = NULL;
    }
    return kept;
}

void ts_add_exact_test(ts_gate *gate, ts_float_operations operations, unsigned kinds) {
    ts_text *text = &gate->text;
    ts_addf(text, ".reg .b32 %%ts_word<%d>;.reg .pred %%ts_possible;\n", 2 * TS_MOST_RECORD_VALUES);
    ts_add(text, "mov.b32 %ts_word0, 0;\nmov.b32 %ts_word1, 0;\n");
    // Each verdict overwrites those of later operations.
    for (size_t i = operations.count; i--;)
        for (unsigned kind = TS_NANS; kind <= TS_INFINITIES; kind++) {
            if (kinds & kind & operations.items[i]->makes)
                test_made(text, operations.items[i], kind, i * TS_VERDICT_STEP);
            if (kinds & kind)
                test_used(text, operations.items[i], kind, i * TS_VERDICT_STEP);
        }
    ts_add(text, "or.b32 %ts_bits32, %ts_word0, %ts_word1;\nsetp.ne.u32 %ts_q, %ts_bits32, 0;\n");
    ts_leave_unless_any(gate, "%ts_q");
    set_slots(gate, kinds);
    uint32_t count = set_values(text, operations, kinds);

    ts_arena *arena = gate->gating->arena;
    ts_float_operations *kept = TS_NEW(arena, ts_float_operations, 1);
    TS_EACH (operation, operations)
        *TS_PUSH(arena, *kept) = keep(arena, *operation);
    ts_site_of(gate)->detail = kept;
    ts_record_and_trap(gate,
                       (kinds & TS_NANS ? 1U << TS_GATE_NAN : 0) |
                           (kinds & TS_INFINITIES ? 1U << TS_GATE_INFINITY : 0),
                       count);
}
