#include "render/catches.h"

#include "model/floats.h"
#include "model/names.h"

#include <string.h>

const char *ts_catch_subject(ts_gate_kind kind) {
    static const char *const subjects[] = {[TS_GATE_WRITE] = "writes",
                                           [TS_GATE_READ] = "reads",
                                           [TS_GATE_NAN] = "NaNs",
                                           [TS_GATE_INFINITY] = "infinities"};
    return subjects[kind];
}

const char *ts_catch_word(ts_gate_kind kind) {
    static const char *const words[] = {[TS_GATE_WRITE] = "write",
                                        [TS_GATE_READ] = "read",
                                        [TS_GATE_NAN] = "nan",
                                        [TS_GATE_INFINITY] = "inf"};
    return words[kind];
}

static const char *value_text(const ts_value *value) {
    return value->type ? ts_value_text(value, 0) : ts_format("<%s>", value->reason);
}

// A double holds any of them exactly, and so does a float but for doubles.
static ts_value number_value(const ts_float_value *value, double number) {
    ts_float_format format = value->format <= TS_BF16 ? value->format : TS_F32;
    ts_type type = {TS_FLOAT,
                    format == TS_F64   ? 8
                    : format == TS_F32 ? 4
                                       : 2,
                    .format = format, .name = "float"};
    return (ts_value){ts_copy(ts_scratch, &type, sizeof type),
                      .bits = ts_float_encode(format, number)};
}

static void add_fragments(ts_text *text, const ts_float_event *event) {
    ts_add(text, ". The warp shares its operands, and this thread holds");
    TS_EACH (operand, event->operands) {
        ts_add(text, operand == event->operands.items ? " {" : ", {");
        TS_EACH (number, operand->numbers) {
            ts_value value = number_value(operand, *number);
            ts_addf(text, "%s%s", number == operand->numbers.items ? "" : ", ", value_text(&value));
        }
        ts_add(text, operand->numbers.count ? "}" : "unknown}");
    }
}

static void add_arithmetic(ts_text *text, const ts_catch_event *caught) {
    const ts_float_event *event = &caught->arithmetic;
    const char *what = event->is_nan ? "a NaN" : "an infinity";
    if (!event->is_made)
        ts_addf(text, "has used %s that came in from memory or a parameter,", what);
    else
        ts_addf(text, event->is_fragment ? "has got %s" : "has made %s", what);
    ts_addf(text, " at %s, in %s %s (%s)", ts_line_text(&caught->place),
            strchr("aeiou", *event->operation) ? "an" : "a", event->operation, event->format);
    if (event->formula)
        ts_addf(text, ": %s", event->formula);
    else if (event->operands.count)
        add_fragments(text, event);
}

static void add_change(ts_text *text, const ts_catch_event *event) {
    ts_addf(text, "Tile catch %d: %s has changed %s from %s to %s", event->number,
            event->launch.kernel ? ts_launch_text(event->launch) : event->call,
            ts_fit(event->element, 200), value_text(&event->before), value_text(&event->after));
}

static void add_access(ts_text *text, const ts_catch_event *event) {
    ts_addf(text, "is about to %s %s at %s: ", ts_catch_word(event->kind),
            ts_fit(event->element, 200), ts_line_text(&event->place));
    if (event->kind == TS_GATE_READ)
        ts_addf(text, "it is %s", value_text(&event->before));
    else
        ts_addf(text, "%s becomes %s", value_text(&event->before), value_text(&event->after));
}

const char *ts_catch_text(const ts_catch_event *event) {
    ts_text text = {0};
    const ts_tile *tile = event->thread.tile;
    if (tile)
        ts_addf(&text, "Thread %s ", ts_position_text(event->thread.thread, tile->launch->block));
    (!tile ? add_change : event->element ? add_access : add_arithmetic)(&text, event);
    ts_addf(&text, ".%s%s", event->remark ? " " : "", event->remark ?: "");
    return ts_string(&text);
}

void ts_json_launch(ts_json *json, ts_launch_number number) {
    if (ts_is_known_launch(number))
        ts_json_count(json, "launch", number.first);
    else
        ts_json_string(json, "launch", NULL);
}

static void write_numbers(ts_json *json, const char *key, const ts_float_value *numbers) {
    ts_json_open(json, key, '[');
    TS_EACH (number, numbers->numbers) {
        ts_value value = number_value(numbers, *number);
        ts_json_value(json, NULL, &value);
    }
    ts_json_close(json, ']');
}

void ts_arithmetic_json(ts_json *json, const ts_float_event *event) {
    ts_json_bool(json, "made", event->is_made);
    ts_json_string(json, "operation", event->operation);
    ts_json_string(json, "instruction", event->instruction);
    ts_json_string(json, "format", event->format);
    ts_json_string(json, "formula", event->formula);
    ts_json_open(json, "operands", '[');
    TS_EACH (operand, event->operands)
        write_numbers(json, NULL, operand);
    ts_json_close(json, ']');
    write_numbers(json, "result", &event->result);
}

static void write_access(ts_json *json, const ts_catch_event *event) {
    ts_json_string(json, "element", event->element);
    ts_json_address(json, "address", event->address);
    ts_json_string(json, "space", event->space == TS_SHARED ? "shared" : "global");
    ts_json_value(json, "old", &event->before);
    if (event->kind == TS_GATE_WRITE)
        ts_json_value(json, "new", &event->after);
    else
        ts_json_string(json, "new", NULL);
    ts_json_string(json, "instruction", event->instruction);
    ts_json_string(json, "call", event->call);
}

const char *ts_catch_json(const ts_catch_event *event, uint64_t count, const char *threads) {
    ts_json json = {&(ts_text){0}};
    const ts_tile *tile = event->thread.tile;
    ts_json_open(&json, NULL, '{');
    ts_json_count(&json, "number", event->number);
    ts_json_string(&json, "kind", ts_catch_word(event->kind));
    ts_json_string(&json, "kernel", event->launch.kernel);
    ts_json_launch(&json, event->launch.kernel ? event->launch.number : TS_UNKNOWN_LAUNCH);
    if (tile) {
        ts_json_dim3(&json, "tile", ts_coordinates(tile->index, tile->launch->grid));
        ts_json_dim3(&json, "thread", ts_coordinates(event->thread.thread, tile->launch->block));
    } else {
        ts_json_string(&json, "tile", NULL);
        ts_json_string(&json, "thread", NULL);
    }
    ts_json_count(&json, "count", count);
    ts_json_string(&json, "threads", threads);
    ts_json_place(&json, &event->place);
    if (event->element)
        write_access(&json, event);
    else
        ts_arithmetic_json(&json, &event->arithmetic);
    ts_json_string(&json, "remark", event->remark);
    ts_json_close(&json, '}');
    return ts_string(json.text);
}
