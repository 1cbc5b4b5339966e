#include "engine/threads.h"

#include "model/names.h"

#include <stdlib.h>
#include <string.h>

static uint32_t count_marked(const ts_marks *marks, const ts_thread_group *thread_group) {
    ts_mask marked = ts_marks_of(marks, thread_group->tile->launch, thread_group->tile->index);
    marked = ts_mask_and(&marked, &thread_group->threads);
    return thread_group->status == TS_GONE ? 0 : ts_mask_count(&marked);
}

typedef struct {
    ts_thread_row row;
    ts_members members;
    // One tile can give a row several squads, which are joined before they are added.
    const ts_tile *tile;
    ts_mask threads;
    size_t order;
} growing_row;

static void flush_tile(growing_row *growing) {
    if (growing->tile)
        ts_members_add(&growing->members, growing->tile->index, &growing->threads);
    growing->threads = (ts_mask){0};
}

static const char *row_key(const ts_thread_group *thread_group, ts_grouping grouping) {
    const char *key =
        ts_format("%p %d", (const void *)thread_group->tile->launch, thread_group->status);
    if (grouping == TS_BY_TILE)
        key = ts_format("%s %lu", key, thread_group->tile->index);
    if (grouping == TS_BY_STATUS || !thread_group->frames.count)
        return key;
    return grouping == TS_BY_ADDRESS
               ? ts_format("%s %lx", key, thread_group->pc)
               : ts_format("%s %s", key, ts_line_key(thread_group->frames.items));
}

static void absorb(growing_row *growing, const ts_thread_group *thread_group,
                   ts_grouping grouping) {
    ts_thread_row *row = &growing->row;
    if (thread_group->frames.count && !row->count) {
        row->place = *thread_group->frames.items;
        row->place.pc = grouping == TS_BY_ADDRESS ? thread_group->pc : row->place.pc;
    } else if (grouping == TS_BY_STATUS && thread_group->frames.count &&
               !ts_equal(ts_line_key(&row->place), ts_line_key(thread_group->frames.items))) {
        row->place = (ts_frame){0};
        row->is_scattered = true;
    }
    if (growing->tile != thread_group->tile)
        flush_tile(growing);
    growing->tile = thread_group->tile;
    growing->threads = ts_mask_or(&growing->threads, &thread_group->threads);
    row->count += ts_mask_count(&thread_group->threads);
    row->flagged += count_marked(ts_flagged(), thread_group);
    row->frozen += count_marked(ts_frozen(), thread_group);
    row->has_focus |= thread_group->has_focus;
}

static int by_kernel_and_place(const void *first, const void *second) {
    const growing_row *a = *(growing_row *const *)first, *b = *(growing_row *const *)second;
    return TS_ORDER(a->row.kernel, b->row.kernel)
               ?: TS_ORDER(a->row.status >= TS_GONE, b->row.status >= TS_GONE)
               ?: strcmp(a->row.place.file ?: "", b->row.place.file ?: "")
               ?: TS_ORDER(a->row.place.line, b->row.place.line)
               ?: TS_ORDER(a->row.status, b->row.status)
               ?: TS_ORDER(a->row.place.pc, b->row.place.pc) ?: TS_ORDER(a->order, b->order);
}

static void add_absent_rows(const ts_grid_state *grid_state, const ts_absent *absent,
                            ts_thread_rows *rows) {
    const ts_launch *launch = absent->sample->launch;
    const uint64_t counts[] = {absent->exited_tiles, absent->unknown_tiles};
    for (int unknown = 0; unknown < 2; unknown++) {
        ts_thread_row row = {ts_kernel_of(grid_state, launch), unknown ? TS_NOT_RESIDENT : TS_GONE};
        if (__builtin_mul_overflow(counts[unknown], ts_mask_count(&absent->threads), &row.count))
            row.count = UINT64_MAX;
        if (!row.count)
            continue;
        row.members = ts_format("%s of tile%s %s", ts_threads_text(&absent->threads, launch->block),
                                counts[unknown] > 1 ? "s" : "",
                                ts_absent_tiles_text(grid_state, absent, !unknown));
        *TS_PUSH(ts_scratch, *rows) = row;
    }
}

ts_thread_rows ts_merge_threads(const ts_grid_state *grid_state, ts_grouping grouping) {
    ts_map by_key = {0};
    TS_LIST(growing_row *) growing = {0};
    TS_EACH (thread_group, grid_state->thread_groups) {
        const char *key = row_key(thread_group, grouping);
        growing_row **found = (growing_row **)ts_map_at(ts_scratch, &by_key, key, strlen(key));
        if (!*found) {
            *found = TS_NEW(ts_scratch, growing_row, 1);
            **found = (growing_row){
                {ts_kernel_of(grid_state, thread_group->tile->launch), thread_group->status},
                .order = growing.count};
            *TS_PUSH(ts_scratch, growing) = *found;
        }
        absorb(*found, thread_group, grouping);
    }
    if (grouping != TS_BY_TILE)
        TS_SORT(growing, by_kernel_and_place);
    ts_thread_rows rows = {0};
    TS_EACH (absent, grid_state->selection.launches) {
        TS_EACH (each, growing) {
            if ((*each)->row.kernel->sample != absent->sample)
                continue;
            flush_tile(*each);
            (*each)->row.members =
                ts_members_text(&(*each)->members, absent->sample->launch->block);
            *TS_PUSH(ts_scratch, rows) = (*each)->row;
        }
        add_absent_rows(grid_state, absent, &rows);
    }
    return rows;
}

typedef struct {
    ts_frame place;
    const char *key;
    uint32_t count;
} line_tally;

static int by_crowd(const void *first, const void *second) {
    const line_tally *a = first, *b = second;
    return TS_ORDER(b->count, a->count) ?: strcmp(a->key, b->key);
}

// Describes the tile of these squads, and returns a key that equal tiles share.
static const char *describe_tile(const ts_thread_group *thread_group, const ts_thread_group *end,
                                 ts_tile_row *row) {
    TS_LIST(line_tally) lines = {0};
    for (; thread_group < end; thread_group++) {
        row->threads[thread_group->status] += ts_mask_count(&thread_group->threads);
        row->flagged += count_marked(ts_flagged(), thread_group);
        row->frozen += count_marked(ts_frozen(), thread_group);
        row->has_focus |= thread_group->has_focus;
        if (!thread_group->frames.count)
            continue;
        line_tally *found = NULL, tally = {*thread_group->frames.items,
                                           ts_line_key(thread_group->frames.items), 0};
        TS_EACH (line, lines)
            found = ts_equal(line->key, tally.key) ? line : found;
        if (!found)
            *(found = TS_PUSH(ts_scratch, lines)) = tally;
        found->count += ts_mask_count(&thread_group->threads);
    }
    TS_SORT(lines, by_crowd);
    ts_text key = {0};
    ts_addf(&key, "%p %u %u", (const void *)row->kernel, row->flagged, row->frozen);
    for (ts_status status = 0; status < TS_STATUS_COUNT; status++)
        ts_addf(&key, " %u", row->threads[status]);
    TS_EACH (line, lines) {
        *TS_PUSH(ts_scratch, row->places) = line->place;
        ts_add(&key, line->key);
    }
    return key.data;
}

typedef struct {
    ts_tile_row row;
    ts_indices tiles;
} like_tiles;

static void add_absent_tiles(const ts_grid_state *grid_state, const ts_absent *absent,
                             ts_tile_rows *rows) {
    const uint64_t counts[] = {absent->exited_tiles, absent->unknown_tiles};
    for (int unknown = 0; unknown < 2; unknown++) {
        if (!counts[unknown])
            continue;
        ts_tile_row row = {ts_kernel_of(grid_state, absent->sample->launch),
                           ts_absent_tiles_text(grid_state, absent, !unknown), counts[unknown]};
        row.threads[unknown ? TS_NOT_RESIDENT : TS_GONE] = ts_mask_count(&absent->threads);
        *TS_PUSH(ts_scratch, *rows) = row;
    }
}

ts_tile_rows ts_merge_tiles(const ts_grid_state *grid_state) {
    ts_map by_key = {0};
    TS_LIST(like_tiles *) groups = {0};
    const ts_thread_group *end = grid_state->thread_groups.items + grid_state->thread_groups.count;
    for (const ts_thread_group *first = grid_state->thread_groups.items, *past; first < end;
         first = past) {
        past = ts_past_tile(grid_state, first);
        ts_tile_row row = {ts_kernel_of(grid_state, first->tile->launch)};
        const char *key = describe_tile(first, past, &row);
        like_tiles **found = (like_tiles **)ts_map_at(ts_scratch, &by_key, key, strlen(key));
        if (!*found)
            *TS_PUSH(ts_scratch, groups) = *found =
                ts_copy(ts_scratch, &(like_tiles){row}, sizeof **found);
        (*found)->row.has_focus |= row.has_focus;
        *TS_PUSH(ts_scratch, (*found)->tiles) = first->tile->index;
    }
    ts_tile_rows rows = {0};
    TS_EACH (absent, grid_state->selection.launches) {
        TS_EACH (group, groups) {
            if ((*group)->row.kernel->sample != absent->sample)
                continue;
            (*group)->row.tiles = ts_indices_text(&(*group)->tiles);
            (*group)->row.tile_count = (*group)->tiles.count;
            *TS_PUSH(ts_scratch, rows) = (*group)->row;
        }
        add_absent_tiles(grid_state, absent, &rows);
    }
    return rows;
}
