#include "commands/skipped_traces.h"

#include "commands/breakpoints.h"
#include "tilescope/session.h"

typedef struct {
    ts_launch_id launch;
    uint64_t tile;
    bool is_at_hit; // Then its traces have been written.
} moved_tile;

// Since the last resumption, with the latest last.
typedef TS_LIST(moved_tile) moved_tiles;

TS_DEFINE_PART(moved_tiles, moved, &ts_this_session()->process)

void ts_note_tile_run(const ts_run_report *report) {
    if (!ts_target->takes_own_steps)
        *TS_PUSH(&ts_this_session()->process.memory, *moved()) =
            (moved_tile){report->launch.id, report->tile, report->outcome == TS_BREAKPOINT};
}

static ts_error list_traced(ts_addresses *addresses) {
    ts_breakpoint_places places;
    TS_TRY(ts_list_breakpoint_places(&places));
    TS_EACH (place, places) {
        const ts_tile_breakpoint *ours = ts_tile_breakpoint_numbered(place->number);
        if (ours && ours->format)
            *TS_PUSH(ts_scratch, *addresses) = place->address;
    }
    return NULL;
}

static ts_error write_if_trace(const ts_match *match, void *context) {
    return match->breakpoint && match->breakpoint->format ? ts_write_trace(match, context) : NULL;
}

static ts_error write_for_focus(const moved_tiles *tiles, const ts_addresses *traced) {
    ts_thread focused;
    bool was_brought = false;
    TS_TRY(ts_look());
    TS_TRY(ts_focused_thread(&focused));
    const ts_tile *tile = focused.tile;
    TS_EACH (each, *tiles)
        if (tile && ts_same_launch(each->launch, tile->launch->id) && each->tile == tile->index)
            was_brought = !each->is_at_hit;
    if (!was_brought || !ts_addresses_have(traced, ts_thread_pc(tile, focused.thread)))
        return NULL;
    uint32_t warp = focused.thread / TS_LANES;
    ts_hit hit = {tile};
    if (!ts_marks_of(ts_frozen(), tile->launch, tile->index).warp[warp])
        hit.threads.warp[warp] = tile->active.warp[warp];
    return ts_match_hits(&(ts_hits){&hit, 1}, 0, write_if_trace, NULL, NULL);
}

ts_error ts_write_skipped_traces(void) {
    moved_tiles tiles = *moved();
    ts_addresses traced = {0};
    moved()->count = 0;
    if (tiles.count)
        TS_TRY(list_traced(&traced));
    if (!traced.count)
        return NULL;
    ts_error error = write_for_focus(&tiles, &traced), restoring = ts_host->restore_focus();
    return error ?: restoring;
}
