#include "engine/watch.h"

#include "engine/tensor_cells.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
    ts_watch *watch;
    ts_expression **columns; // The shown ones, then the sort key and the group key, or NULL.
    ts_arena *tile_memory;
    uint64_t table_bytes;
} collector;

static ts_value *cell_of(ts_row *row, size_t column, size_t shown) {
    return column < shown    ? &row->values[column]
           : column == shown ? &row->sort_key
                             : &row->group_key;
}

static ts_error keep(collector *job, const ts_value *value, ts_value *cell) {
    job->table_bytes += sizeof *value + (value->type ? value->type->size : 0);
    if (job->table_bytes > TS_MAX_TABLE_BYTES)
        return ts_errorf(
            "This table would exceed %d MB. Choose fewer threads or smaller values, or "
            "use --summary.",
            TS_MAX_TABLE_BYTES >> 20);
    *cell = ts_value_keep(ts_scratch, *value);
    return NULL;
}

static ts_error collect(collector *job, const ts_pick *pick) {
    ts_watch *watch = job->watch;
    size_t shown = watch->request.expressions.count, first_row = watch->rows.count;
    bool keeps_rows = !watch->request.summary || watch->request.group;
    if (keeps_rows)
        TS_EACH_THREAD (thread, &pick->threads)
            *TS_PUSH(ts_scratch, watch->rows) =
                (ts_row){.tile = pick->tile,
                         .thread = thread,
                         .values = TS_NEW(ts_scratch, ts_value, shown)};
    for (size_t column = 0; column < shown + 2; column++) {
        if (!job->columns[column])
            continue;
        ts_value values[TS_TILE_THREADS];
        TS_TRY(ts_evaluate(job->tile_memory, job->columns[column], pick->tile, &pick->threads,
                           values));
        size_t row = first_row;
        const char *text = job->columns[column]->text;
        bool is_retyped = watch->request.register_type && column < shown &&
                          (!strncasecmp(text, "$R", 2) || ts_starts_with(text, "$UR"));
        TS_EACH_THREAD (thread, &pick->threads) {
            if (is_retyped && values[thread].type)
                values[thread] =
                    ts_value_at(watch->request.register_type, (uint8_t *)&values[thread].bits);
            TS_TRY(ts_expand_tensor(job->tile_memory, (ts_thread){pick->tile, thread},
                                    &values[thread]));
            if (watch->summaries && column < shown)
                ts_summary_add(&watch->summaries[column], &values[thread]);
            if (keeps_rows)
                TS_TRY(
                    keep(job, &values[thread], cell_of(&watch->rows.items[row++], column, shown)));
        }
        ts_arena_clear(job->tile_memory);
    }
    return NULL;
}

static int by_thread(const ts_row *a, const ts_row *b) {
    return TS_ORDER(a->tile->index, b->tile->index) ?: TS_ORDER(a->thread, b->thread);
}

// Unavailable keys come last in either direction.
static int by_key(const ts_value *a, const ts_value *b, bool reverse) {
    int order = ts_value_compare(a, b);
    return reverse && a->type && b->type ? -order : order;
}

static int by_sort_key(const void *first, const void *second, void *context) {
    const ts_row *a = first, *b = second;
    const ts_watch_request *request = context;
    if (!request->sort)
        return request->reverse ? by_thread(b, a) : by_thread(a, b);
    return by_key(&a->sort_key, &b->sort_key, request->reverse) ?: by_thread(a, b);
}

static int by_group_key(const void *first, const void *second, void *context) {
    const ts_row *a = first, *b = second;
    const ts_watch_request *request = context;
    return by_key(&a->group_key, &b->group_key, request->reverse) ?: by_thread(a, b);
}

static void make_groups(ts_watch *watch) {
    ts_rows rows = {ts_copy(ts_scratch, watch->rows.items, watch->rows.count * sizeof(ts_row)),
                    watch->rows.count};
    qsort_r(rows.items, rows.count, sizeof(ts_row), by_group_key, &watch->request);
    ts_row_group *group = NULL;
    TS_EACH (row, rows) {
        if (!group || ts_value_compare(&group->key, &row->group_key)) {
            group = TS_PUSH(ts_scratch, watch->groups);
            *group = (ts_row_group){row->group_key, {row, 0}};
        }
        group->rows.count++;
    }
}

ts_summary ts_summarise_rows(const ts_rows *rows, size_t column) {
    ts_summary summary = {0};
    TS_EACH (row, *rows)
        ts_summary_add(&summary, &row->values[column]);
    return summary;
}

static void arrange_rows(ts_watch *watch) {
    if (!watch->rows.count)
        return;
    if (watch->request.group)
        make_groups(watch);
    if (watch->request.sort || watch->request.reverse)
        qsort_r(watch->rows.items, watch->rows.count, sizeof(ts_row), by_sort_key, &watch->request);
}

static void note_untyped(ts_watch *watch, const ts_expression *expression) {
    bool is_new = expression && expression->untyped;
    TS_EACH (known, watch->untyped)
        is_new = is_new && !ts_equal((*known)->untyped, expression->untyped->untyped);
    if (is_new)
        *TS_PUSH(ts_scratch, watch->untyped) = expression->untyped;
}

ts_error ts_watch_threads(const ts_watch_request *request, ts_watch *watch) {
    size_t shown = request->expressions.count;
    *watch =
        (ts_watch){.request = *request, .by_debugger = TS_NEW(ts_scratch, uint64_t, shown + 2)};
    if (request->summary)
        watch->summaries = TS_NEW(ts_scratch, ts_summary, shown);
    collector job = {watch, TS_NEW(ts_scratch, ts_expression *, shown + 2),
                     ts_arena_child(ts_scratch), 0};
    for (size_t column = 0; column < shown + 2; column++) {
        const char *text = column < shown    ? request->expressions.items[column]
                           : column == shown ? request->sort
                                             : request->group;
        if (text)
            TS_TRY(ts_expression_create(text, request->selector.function, &job.columns[column]));
    }
    ts_selection selection;
    TS_TRY(ts_select_tiles(&request->selector, &selection));
    TS_TRY(ts_require_live(&selection));
    TS_EACH (pick, selection.picks) {
        TS_TRY(ts_narrow(&selection, pick));
        if (pick == selection.picks.items)
            TS_TRY(ts_compile_together(job.columns, shown, pick->tile, &pick->threads));
        TS_TRY(collect(&job, pick));
    }
    TS_TRY(ts_selection_verdict(&selection));
    for (size_t column = 0; column < shown + 2; column++)
        if (job.columns[column]) {
            TS_TRY(ts_expression_verdict(job.columns[column]));
            watch->by_debugger[column] = job.columns[column]->by_debugger;
            note_untyped(watch, job.columns[column]);
        }
    note_untyped(watch, selection.where);
    watch->first_tile = selection.picks.items->tile;
    watch->tile_count = selection.picks.count;
    watch->threads = ts_count_selection(&selection);
    watch->undecided = selection.undecided;
    watch->where = selection.where;
    arrange_rows(watch);
    return NULL;
}
