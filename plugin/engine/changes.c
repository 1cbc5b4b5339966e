#include "engine/changes.h"

#include <string.h>

static uint64_t stops;

void ts_count_stop(void) {
    stops++;
}

static void clear(ts_table_copy *copy) {
    ts_arena_clear(&copy->memory);
    copy->cells = (ts_map){0};
}

void ts_table_history_clear(ts_table_history *history) {
    clear(&history->latest);
    clear(&history->before);
}

// The texts of one tile's threads in one column.
static const char **column_in(ts_table_copy *copy, const ts_tile *tile, const char *expression) {
    const char *key = ts_format("%u %lu %lu %s", tile->launch->id.device, tile->launch->id.grid,
                                tile->index, expression);
    const char ***texts = (const char ***)ts_map_at(&copy->memory, &copy->cells, key, strlen(key));
    return *texts = *texts ?: TS_NEW(&copy->memory, const char *, TS_TILE_THREADS);
}

void ts_mark_changes(ts_table_history *history, ts_watch *watch) {
    if (history->stop != stops) {
        clear(&history->before);
        history->before = history->latest;
        history->latest = (ts_table_copy){0};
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
            latest[row->thread] = ts_keep(&history->latest.memory, ts_string(&text));
            if (before[row->thread] && !ts_equal(before[row->thread], latest[row->thread]))
                row->changed |= 1ULL << column;
        }
    }
}
