#include "report/trace.h"

#include "expr/lexer.h"
#include "model/format.h"
#include "model/names.h"
#include "report/csv.h"
#include "report/json.h"

const char *ts_trace_heading(const ts_tile_breakpoint *trace) {
    if (trace->destination != TS_TO_CSV)
        return "";
    ts_text csv = {0};
    ts_add(&csv, "file,line,tile,thread");
    TS_EACH (expression, trace->expressions)
        ts_csv_text(&csv, *expression);
    ts_csv_end_row(&csv);
    return csv.data;
}

typedef struct {
    const ts_match *match;
    const ts_frame *place;
    uint32_t thread;
    ts_value values[TS_MAX_EXPRESSIONS];
    ts_text message;
} record;

static void add_csv(ts_text *csv, const record *one) {
    ts_csv_text(csv, one->place->file ?: "");
    ts_csv_text(csv, one->place->line ? ts_format("%u", one->place->line) : "");
    ts_csv_count(csv, one->match->tile->index);
    ts_csv_count(csv, one->thread);
    for (size_t column = 0; column < one->match->breakpoint->expressions.count; column++)
        ts_csv_value(csv, &one->values[column], 0);
    ts_csv_end_row(csv);
}

static void add_json(ts_text *text, const record *one) {
    const ts_tile *tile = one->match->tile;
    ts_json json = {text, false};
    ts_json_open(&json, NULL, '{');
    ts_json_count(&json, "schema", TS_JSON_SCHEMA);
    ts_json_string(&json, "command", "trace");
    ts_json_line(&json, one->place);
    ts_json_dim3(&json, "tile", ts_coordinates(tile->index, tile->launch->grid));
    ts_json_dim3(&json, "thread", ts_coordinates(one->thread, tile->launch->block));
    ts_json_open(&json, "values", '[');
    for (size_t column = 0; column < one->match->breakpoint->expressions.count; column++)
        ts_json_value(&json, NULL, &one->values[column]);
    ts_json_close(&json, ']');
    ts_json_string(&json, "text", ts_string(&one->message));
    ts_json_close(&json, '}');
    ts_add(text, "\n");
}

void ts_trace_lines(ts_text *text, const ts_match *match, const ts_frame *place) {
    const ts_tile_breakpoint *trace = match->breakpoint;
    const char *prefix = ts_format("%s %s thread", ts_line_text(place), ts_tile_text(match->tile));
    record one = {match, place};
    TS_EACH_THREAD (thread, &match->threads) {
        one.thread = thread;
        for (size_t column = 0; column < trace->expressions.count; column++)
            one.values[column] = match->values[column][thread];
        if (trace->destination == TS_TO_CSV) {
            add_csv(text, &one);
            continue;
        }
        one.message.length = 0;
        ts_apply_format(&one.message, trace->format, one.values);
        if (trace->destination == TS_TO_JSON_LINES)
            add_json(text, &one);
        else
            ts_addf(text, "%s %s: %s\n", prefix,
                    ts_position_text(thread, match->tile->launch->block), ts_string(&one.message));
    }
}
