#include "render/csv.h"
#include "render/watch.h"

#include <string.h>

static void add_bound(ts_json *json, const char *key, const ts_value *bound) {
    if (!bound->type)
        ts_json_string(json, key, NULL);
    else if (bound->type->kind == TS_BOOL)
        ts_json_count(json, key, bound->bits);
    else
        ts_json_value(json, key, bound);
}

// Of a group's rows or, without them, of the whole table.
static void add_summaries(ts_json *json, const ts_watch *watch, const ts_rows *rows) {
    ts_json_open(json, "summary", '[');
    for (size_t column = 0; column < watch->request.expressions.count; column++) {
        ts_summary summary = rows ? ts_summarise_rows(rows, column) : watch->summaries[column];
        ts_json_open(json, NULL, '{');
        ts_json_string(json, "expression", watch->request.expressions.items[column]);
        ts_json_count(json, "count", summary.count);
        ts_json_count(json, "unavailable", summary.unavailable);
        ts_json_count(json, "nan", summary.nan);
        ts_json_count(json, "inf", summary.inf);
        add_bound(json, "min", &summary.min);
        add_bound(json, "max", &summary.max);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

static void add_row(ts_json *json, const ts_watch *watch, const ts_row *row) {
    const ts_launch *launch = row->tile->launch;
    size_t columns = watch->request.expressions.count;
    ts_json_open(json, NULL, '{');
    ts_json_dim3(json, "tile", ts_coordinates(row->tile->index, launch->grid));
    ts_json_dim3(json, "thread", ts_coordinates(row->thread, launch->block));
    ts_json_open(json, "values", '[');
    for (size_t column = 0; column < columns; column++)
        ts_json_value(json, NULL, &row->values[column]);
    ts_json_close(json, ']');
    if (watch->request.group)
        ts_json_value(json, "group", &row->group_key);
    if (watch->has_changes) {
        ts_json_open(json, "changed", '[');
        for (size_t column = 0; column < columns; column++)
            ts_json_bool(json, NULL, row->changed >> column & 1);
        ts_json_close(json, ']');
    }
    ts_json_close(json, '}');
}

static void add_groups(ts_json *json, const ts_watch *watch) {
    ts_json_open(json, "groups", '[');
    TS_EACH (group, watch->groups) {
        ts_json_open(json, NULL, '{');
        ts_json_value(json, "value", &group->key);
        ts_json_count(json, "count", group->rows.count);
        add_summaries(json, watch, &group->rows);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

// A text that doubles as it grows touches twice the memory.
static void make_room(ts_text *text, const ts_watch *watch) {
    enum { USUAL_ROW = 60, USUAL_CELL = 10 };
    size_t row = USUAL_ROW + USUAL_CELL * watch->request.expressions.count;
    text->capacity = text->length + 1 + watch->rows.count * row;
    text->data = memcpy(ts_alloc(ts_scratch, text->capacity, 1), text->data, text->length);
}

void ts_watch_json(ts_json *json, const ts_watch *watch) {
    ts_json_open(json, "expressions", '[');
    TS_EACH (expression, watch->request.expressions)
        ts_json_string(json, NULL, *expression);
    ts_json_close(json, ']');
    ts_json_open(json, "by_debugger", '[');
    for (size_t column = 0; column < watch->request.expressions.count; column++)
        ts_json_count(json, NULL, watch->by_debugger[column]);
    ts_json_close(json, ']');
    ts_json_count(json, "exited", watch->threads.exited);
    ts_json_count(json, "not_resident", watch->threads.not_resident);
    ts_json_count(json, "undecided", watch->undecided);
    if (watch->undecided)
        ts_json_string(json, "undecided_reason", watch->where->undecided_reason);
    ts_json_open(json, "untyped", '[');
    TS_EACH (type, watch->untyped)
        ts_json_string(json, NULL, (*type)->untyped);
    ts_json_close(json, ']');
    if (watch->left_out.count) {
        ts_json_open(json, "left_out", '[');
        TS_EACH (name, watch->left_out)
            ts_json_string(json, NULL, *name);
        ts_json_close(json, ']');
    }
    if (watch->request.group)
        add_groups(json, watch);
    if (watch->request.summary) {
        add_summaries(json, watch, NULL);
        return;
    }
    make_room(json->text, watch);
    ts_json_open(json, "rows", '[');
    TS_EACH (row, watch->rows)
        add_row(json, watch, row);
    ts_json_close(json, ']');
}

static void summaries_csv(ts_text *csv, const ts_watch *watch, const ts_row_group *group,
                          char radix) {
    for (size_t column = 0; column < watch->request.expressions.count; column++) {
        ts_summary summary =
            group ? ts_summarise_rows(&group->rows, column) : watch->summaries[column];
        ts_csv_text(csv, watch->request.expressions.items[column]);
        const uint64_t counts[] = {summary.count, summary.unavailable, summary.nan, summary.inf};
        for (size_t index = 0; index < TS_COUNT(counts); index++)
            ts_csv_count(csv, counts[index]);
        if (summary.min.type) {
            ts_csv_value(csv, &summary.min, radix);
            ts_csv_value(csv, &summary.max, radix);
        } else {
            ts_add(csv, ",,");
        }
        if (group)
            ts_csv_value(csv, &group->key, radix);
        ts_csv_end_row(csv);
    }
}

void ts_watch_csv(ts_text *csv, const ts_watch *watch, char radix) {
    const ts_watch_request *request = &watch->request;
    ts_add(csv, request->summary ? "expression,count,unavailable,nan,inf,min,max" : "tile,thread");
    for (size_t column = 0; !request->summary && column < request->expressions.count; column++)
        ts_csv_text(csv, request->expressions.items[column]);
    if (request->group)
        ts_csv_text(csv, "group");
    ts_csv_end_row(csv);
    if (request->summary) {
        if (!request->group)
            summaries_csv(csv, watch, NULL, radix);
        TS_EACH (group, watch->groups)
            summaries_csv(csv, watch, group, radix);
        return;
    }
    TS_EACH (row, watch->rows) {
        ts_csv_count(csv, row->tile->index);
        ts_csv_count(csv, row->thread);
        for (size_t column = 0; column < request->expressions.count; column++)
            ts_csv_value(csv, &row->values[column], radix);
        if (request->group)
            ts_csv_value(csv, &row->group_key, radix);
        ts_csv_end_row(csv);
    }
}
