#include "render/trace.h"

#include "base/map.h"
#include "model/format.h"
#include "model/names.h"
#include "render/csv.h"
#include "render/json.h"

#include <string.h>

static const char FIRST_COLUMNS[] = "file,line,tile,thread";

// No expression can have this name.
static const char LAUNCH_COLUMN[] = "launch number";

// What fills a column, if not the expression with that index.
enum { NOTHING = -1, LAUNCH = -2 };

// What fills each column. Names that find no column are added to `missing`.
static int *fill_columns(const ts_tile_breakpoint *trace, const ts_strings *columns,
                         ts_strings *missing) {
    int *fillers = TS_NEW(ts_scratch, int, columns->count);
    for (size_t column = 0; column < columns->count; column++)
        fillers[column] = NOTHING;
    // Scripts read CSV by position, so only a trace that chooses launches has their column.
    int first = trace->selector.launches.given ? -1 : 0;
    for (int index = first; index < (int)trace->expressions.count; index++) {
        ts_text name = {0};
        ts_csv_text(&name, index < 0 ? LAUNCH_COLUMN : trace->expressions.items[index]);
        size_t column = 0;
        while (column < columns->count &&
               (fillers[column] != NOTHING || !ts_equal(columns->items[column], name.data)))
            column++;
        if (column < columns->count)
            fillers[column] = index < 0 ? LAUNCH : index;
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

// What the lines of one trace at one place share. There may be millions of them.
typedef struct {
    const ts_tile_breakpoint *trace;
    const ts_frame *place;
    ts_text start;
    const int *fillers;
} line_form;

static const line_form *form_of(const ts_trace_line *line, const ts_strings *columns,
                                ts_map *forms) {
    const void *key[] = {line->trace, line->place};
    line_form **known = (line_form **)ts_map_at(ts_scratch, forms, (const void *)key, sizeof key);
    if (*known)
        return *known;
    line_form *form = *known = TS_NEW(ts_scratch, line_form, 1);
    *form = (line_form){line->trace, line->place};
    if (line->trace->destination != TS_TO_CSV) {
        ts_addf(&form->start, "%s tile ", ts_line_text(line->place));
        return form;
    }
    ts_csv_text(&form->start, line->place->file ?: "");
    ts_csv_text(&form->start, line->place->line ? ts_format("%u", line->place->line) : "");
    form->fillers = fill_columns(line->trace, columns, &(ts_strings){0});
    return form;
}

static void add_row(ts_text *csv, const ts_trace_line *line, const line_form *form,
                    size_t column_count) {
    ts_add_bytes(csv, form->start.data, form->start.length);
    ts_csv_count(csv, line->tile);
    ts_csv_count(csv, line->thread);
    for (const int *filler = form->fillers; filler < form->fillers + column_count; filler++)
        if (*filler >= 0)
            ts_csv_value(csv, &line->values[*filler], 0);
        else if (*filler == LAUNCH && ts_is_known_launch(line->launch))
            ts_csv_count(csv, line->launch.first);
        else
            ts_add(csv, ",");
    ts_csv_end_row(csv);
}

static void add_json(ts_text *text, const ts_trace_line *line, ts_text *message) {
    ts_json json = {text, false};
    ts_json_open(&json, NULL, '{');
    ts_json_count(&json, "schema", TS_JSON_SCHEMA);
    ts_json_string(&json, "command", "trace");
    ts_json_line(&json, line->place);
    if (ts_is_known_launch(line->launch))
        ts_json_count(&json, "launch", line->launch.first);
    else
        ts_json_string(&json, "launch", NULL);
    ts_json_dim3(&json, "tile", ts_coordinates(line->tile, line->grid));
    ts_json_dim3(&json, "thread", ts_coordinates(line->thread, line->block));
    ts_json_open(&json, "values", '[');
    for (size_t column = 0; column < line->trace->expressions.count; column++)
        ts_json_value(&json, NULL, &line->values[column]);
    ts_json_close(&json, ']');
    message->length = 0;
    ts_apply_format(message, line->trace->format, line->values);
    ts_json_string(&json, "text", ts_string(message));
    ts_json_close(&json, '}');
    ts_add(text, "\n");
}

static void add_text(ts_text *text, const ts_trace_line *line, const line_form *form) {
    ts_add_bytes(text, form->start.data, form->start.length);
    ts_add(text, ts_position_text(line->tile, line->grid));
    ts_add(text, " thread ");
    ts_add(text, ts_position_text(line->thread, line->block));
    ts_add(text, ": ");
    ts_apply_format(text, line->trace->format, line->values);
    ts_add(text, "\n");
}

void ts_add_trace_batch(ts_text *text, const ts_trace_batch *batch, const ts_strings *columns) {
    ts_map forms = {0};
    ts_text message = {0};
    const line_form *form = NULL;
    ts_trace_line line;
    for (size_t index = batch->first; index < batch->first + batch->count; index++) {
        batch->get(batch->context, index, &line);
        if (!form || form->trace != line.trace || form->place != line.place)
            form = form_of(&line, columns, &forms);
        if (line.trace->destination == TS_TO_CSV)
            add_row(text, &line, form, columns->count);
        else if (line.trace->destination == TS_TO_JSON_LINES)
            add_json(text, &line, &message);
        else
            add_text(text, &line, form);
    }
}

typedef struct {
    const ts_match *match;
    const ts_frame *place;
    uint16_t threads[TS_TILE_THREADS];
} stopped_threads;

static void get_stopped(const void *context, size_t index, ts_trace_line *line) {
    const stopped_threads *stopped = context;
    const ts_match *match = stopped->match;
    line->trace = match->breakpoint;
    line->place = stopped->place;
    line->grid = match->tile->launch->grid;
    line->block = match->tile->launch->block;
    line->launch = match->launch;
    line->tile = match->tile->index;
    line->thread = stopped->threads[index];
    for (size_t column = 0; column < line->trace->expressions.count; column++)
        line->values[column] = match->values[column][line->thread];
}

ts_trace_batch ts_batch_of_match(const ts_match *match, const ts_frame *place) {
    stopped_threads *stopped = TS_NEW(ts_scratch, stopped_threads, 1);
    ts_trace_batch batch = {.get = get_stopped, .context = stopped};
    *stopped = (stopped_threads){match, place};
    *TS_PUSH(ts_scratch, batch.traces) = match->breakpoint;
    TS_EACH_THREAD (thread, &match->threads)
        stopped->threads[batch.count++] = thread;
    return batch;
}

void ts_trace_lines(ts_text *text, const ts_match *match, const ts_frame *place) {
    ts_trace_batch batch = ts_batch_of_match(match, place);
    ts_add_trace_batch(text, &batch, &(ts_strings){0});
}
