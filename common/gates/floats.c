#include "gates/floats.h"

#include "gates/float_tests.h"
#include "model/floats.h"

#include <math.h>

static uint64_t word_of(const ts_gate_record *record, uint32_t word) {
    return (uint32_t)(record->values[word / 2] >> word % 2 * 32);
}

static ts_float_value read_value(const ts_float_operand *layout, const ts_gate_record *record,
                                 uint32_t *word) {
    ts_float_value value = {.format = layout->format, .is_constant = layout->is_constant};
    for (size_t i = 0; i < layout->parts.count; i++) {
        uint32_t words = (layout->size + 3) / 4, first = *word;
        *word += words;
        if (*word > 2 * record->value_count)
            return (ts_float_value){.format = layout->format};
        uint64_t bits = word_of(record, first) | (words > 1 ? word_of(record, first + 1) << 32 : 0);
        uint32_t width = 8 * layout->size / layout->lanes;
        for (uint32_t lane = 0; lane < layout->lanes; lane++)
            *TS_PUSH(ts_scratch, value.numbers) =
                ts_float_decode(layout->format, bits >> lane * width & UINT64_MAX >> (64 - width));
    }
    return value;
}

static const char *name_of_format(const ts_float_operand *layout, bool is_fragment) {
    static const char *const names[][2] = {
        [TS_F64] = {"double", "pair of doubles"}, [TS_F32] = {"float", "pair of floats"},
        [TS_F16] = {"half", "pair of halves"},    [TS_BF16] = {"bfloat16", "pair of bfloat16s"},
        [TS_E4M3] = {"e4m3", "pair of e4m3s"},    [TS_E5M2] = {"e5m2", "pair of e5m2s"},
    };
    return names[layout->format][!is_fragment && layout->lanes == 2];
}

static void add_numbers(ts_text *text, const ts_float_value *value) {
    bool is_several = value->numbers.count > 1;
    ts_add(text, is_several ? "(" : value->numbers.count ? "" : "?");
    TS_EACH (number, value->numbers) {
        ts_add(text, number == value->numbers.items ? "" : ", ");
        if (isnan(*number))
            ts_add(text, "nan");
        else
            ts_addf(text, "%.*g", ts_float_digits(value->format), *number);
    }
    ts_add(text, is_several ? ")" : "");
}

static const char *fill_in(const char *formula, const ts_float_event *event) {
    ts_text text = {0};
    for (const char *at = formula; *at; at++) {
        size_t index = at[1] - '0';
        if (*at == '$' && at[1] == '*') {
            TS_EACH (value, event->operands) {
                ts_add(&text, value == event->operands.items ? "" : ", ");
                add_numbers(&text, value);
            }
            at++;
        } else if (*at == '$' && index < event->operands.count) {
            add_numbers(&text, &event->operands.items[index]);
            at++;
        } else {
            ts_add_bytes(&text, at, 1);
        }
    }
    return ts_string(&text);
}

bool ts_read_float_event(const ts_site *site, const ts_gate_record *record, bool wants_nan,
                         ts_float_event *event) {
    const ts_float_operations *operations = site->detail;
    if (site->kind != TS_SITE_FLOAT || !operations || !record->value_count)
        return false;
    uint64_t index = word_of(record, !wants_nan) / TS_VERDICT_STEP;
    uint64_t verdict = word_of(record, !wants_nan) % TS_VERDICT_STEP;
    if (!verdict || index >= operations->count)
        return false;
    const ts_float_operation *operation = operations->items[index];
    if (verdict >= TS_VERDICT_USED + operation->operands.count)
        return false;

    bool is_fragment = operation->kind == TS_FLOAT_MATRIX;
    const ts_float_operand *typical =
        operation->result.parts.count ? &operation->result : operation->operands.items;
    *event = (ts_float_event){.is_nan = wants_nan,
                              .is_made = verdict == TS_VERDICT_MADE,
                              .operation = operation->words,
                              .instruction = operation->instruction,
                              .format = name_of_format(typical, is_fragment),
                              .is_fragment = is_fragment};
    uint32_t word = TS_VERDICT_WORDS;
    TS_EACH (layout, operation->operands)
        *TS_PUSH(ts_scratch, event->operands) = read_value(layout, record, &word);
    event->result = read_value(&operation->result, record, &word);
    if (!event->is_made) {
        event->culprit = verdict - TS_VERDICT_USED;
        event->is_made = event->operands.items[event->culprit].is_constant;
    }
    event->formula = operation->formula ? fill_in(operation->formula, event) : NULL;

    // By then the library has scaled a negative argument.
    ts_float_value *argument = event->operands.items;
    if (operation->kind == TS_FLOAT_LOGARITHM && argument->numbers.count &&
        argument->numbers.items[0] < 0) {
        argument->numbers.count = 0;
        event->formula = "log(a negative number)";
    }
    return true;
}
