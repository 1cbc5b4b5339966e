#include "render/trace.h"

#include "expr/lexer.h"
#include "model/format.h"
#include "model/names.h"
#include "render/csv.h"
#include "render/json.h"

#include <string.h>

static const char FIRST_COLUMNS[] = "file,line,tile,thread";

// For each column, the index of the trace's expression that fills it, or SIZE_MAX. Expressions that
// find no column are added to `missing`.
static size_t *fill_columns(const ts_tile_breakpoint *trace, const ts_strings *columns,
                            ts_strings *missing) {
    size_t *fillers = TS_NEW(ts_scratch, size_t, columns->count);
    for (size_t column = 0; column < columns->count; column++)
        fillers[column] = SIZE_MAX;
    for (size_t index = 0; index < trace->expressions.count; index++) {
        ts_text name = {0};
        ts_csv_text(&name, trace->expressions.items[index]);
        size_t column = 0;
        while (column < columns->count &&
               (fillers[column] != SIZE_MAX || !ts_equal(columns->items[column], name.data)))
            column++;
        if (column < columns->count)
            fillers[column] = index;
        else
            *TS_PUSH(ts_scratch, *missing) = name.data;
    }
    return fillers;
}

void ts_trace_columns(const ts_tile_breakpoint *trace, ts_strings *columns) {
    ts_strings missing = {0};
    fill_columns(trace, columns, &missing);
    TS_EACH (name, missing)
        *TS_PUSH(ts_scratch, *columns) = *name;
}

const char *ts_trace_heading(const ts_strings *columns) {
    ts_text csv = {0};
    ts_add(&csv, FIRST_COLUMNS);
    TS_EACH (column, *columns)
        ts_addf(&csv, ",%s", *column);
    ts_csv_end_row(&csv);
    return csv.data;
}

bool ts_read_trace_heading(const char *heading, ts_strings *columns) {
    heading += ts_starts_with(heading, "\ufeff") ? strlen("\ufeff") : 0;
    if (!ts_starts_with(heading, FIRST_COLUMNS))
        return false;
    const char *at = heading + strlen(FIRST_COLUMNS);
    while (*at == ',') {
        const char *cell = ++at;
        for (bool is_quoted = false; *at && (is_quoted || *at != ','); at++)
            is_quoted ^= *at == '"';
        *TS_PUSH(ts_scratch, *columns) = ts_substring(ts_scratch, cell, at - cell);
    }
    return !*at;
}

void ts_trace_rows(ts_text *csv, const ts_match *match, const ts_frame *place,
                   const ts_strings *columns) {
    const size_t *fillers = fill_columns(match->breakpoint, columns, &(ts_strings){0});
    const char *line = place->line ? ts_format("%u", place->line) : "";
    TS_EACH_THREAD (thread, &match->threads) {
        ts_csv_text(csv, place->file ?: "");
        ts_csv_text(csv, line);
        ts_csv_count(csv, match->tile->index);
        ts_csv_count(csv, thread);
        for (size_t column = 0; column < columns->count; column++)
            if (fillers[column] == SIZE_MAX)
                ts_add(csv, ",");
            else
                ts_csv_value(csv, &match->values[fillers[column]][thread], 0);
        ts_csv_end_row(csv);
    }
}

typedef struct {
    const ts_match *match;
    const ts_frame *place;
    uint32_t thread;
    ts_value values[TS_MAX_EXPRESSIONS];
    ts_text message;
} record;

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
        one.message.length = 0;
        ts_apply_format(&one.message, trace->format, one.values);
        if (trace->destination == TS_TO_JSON_LINES)
            add_json(text, &one);
        else
            ts_addf(text, "%s %s: %s\n", prefix,
                    ts_position_text(thread, match->tile->launch->block), ts_string(&one.message));
    }
}
