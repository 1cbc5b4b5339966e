#include "engine/changes.h"

#include "base/map.h"
#include "tilescope/session.h"

#include <string.h>

typedef struct {
    ts_arena *memory;
    ts_map cells; // By launch, tile and expression.
} table_copy;

typedef struct {
    table_copy latest, before; // `before` is from an earlier stop than `latest`.
    uint64_t stop;
} table_history;

typedef struct {
    uint64_t stops;
    ts_map histories; // By table.
} process_tables;

TS_DEFINE_PART(process_tables, this_process, &ts_this_session()->process)

void ts_count_stop(void) {
    this_process()->stops++;
}

static table_history *history_of(uint32_t table) {
    ts_arena *memory = &ts_this_session()->process.memory;
    void **history = ts_map_at(memory, &this_process()->histories, &table, sizeof table);
    if (!*history) {
        table_history empty = {{ts_arena_child(memory)}, {ts_arena_child(memory)}};
        *history = ts_copy(memory, &empty, sizeof empty);
    }
    return *history;
}

static table_copy emptied(table_copy copy) {
    ts_arena_clear(copy.memory);
    return (table_copy){copy.memory};
}

void ts_drop_table_history(uint32_t table) {
    table_history *history = history_of(table);
    history->latest = emptied(history->latest);
    history->before = emptied(history->before);
}

// The texts of one tile's threads in one column.
static const char **column_in(table_copy *copy, const ts_tile *tile, const char *expression) {
    const char *key = ts_format("%u %lu %lu %s", tile->launch->id.device, tile->launch->id.grid,
                                tile->index, expression);
    const char ***texts = (const char ***)ts_map_at(copy->memory, &copy->cells, key, strlen(key));
    return *texts = *texts ?: TS_NEW(copy->memory, const char *, TS_TILE_THREADS);
}

void ts_mark_changes(uint32_t table, ts_watch *watch) {
    table_history *history = history_of(table);
    uint64_t stops = this_process()->stops;
    if (history->stop != stops) {
        table_copy spare = emptied(history->before);
        history->before = history->latest;
        history->latest = spare;
        history->stop = stops;
    }
    watch->has_changes = true;
    ts_text text = {0};
    for (size_t column = 0; column < watch->request.expressions.count; column++) {
        const char *expression = watch->request.expressions.items[column];
        const char **before = NULL, **latest = NULL;
        TS_EACH (row, watch->rows) {
            if (!latest || row[-1].tile != row->tile) {
                before = column_in(&history->before, row->tile, expression);
                latest = column_in(&history->latest, row->tile, expression);
            }
            text.length = 0;
            ts_add_value(&text, &row->values[column], 0);
            latest[row->thread] = ts_keep(history->latest.memory, ts_string(&text));
            if (before[row->thread] && !ts_equal(before[row->thread], latest[row->thread]))
                row->changed |= 1ULL << column;
        }
    }
}
