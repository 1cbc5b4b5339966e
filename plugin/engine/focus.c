#include "engine/focus.h"

#include "expr/gate_frames.h"
#include "expr/stack_classes.h"
#include "tilescope/scripting.h"
#include "tilescope/session.h"

typedef struct {
    bool on_host;
    ts_launch_id launch;
    uint64_t tile;
    uint32_t thread;
} visit;

typedef struct {
    visit ring[64];
    size_t next, count;
} focus_history;

TS_DEFINE_PART(focus_history, this_history, &ts_this_session()->process)

static ts_error move_to(ts_thread thread) {
    if (!thread.tile) {
        ts_host_state state;
        TS_TRY(ts_host->state(&state));
        return state.is_dump
                   ? ts_errorf("A GPU core dump holds no host thread. Choose a tile instead.")
                   : ts_host->focus(NULL);
    }
    ts_slot slot = ts_thread_slot(thread.tile, thread.thread);
    uint32_t level;
    TS_TRY(ts_shown_level(thread.tile, thread.thread, &level));
    TS_TRY(ts_host->focus(&slot));
    return level ? ts_scripting->select_level(level) : NULL;
}

ts_error ts_focus_thread(ts_thread thread) {
    ts_thread from;
    TS_TRY(ts_focused_thread(&from));
    TS_TRY(move_to(thread));
    if (from.tile == thread.tile && from.thread == thread.thread)
        return NULL;
    focus_history *history = this_history();
    history->ring[history->next++ % TS_COUNT(history->ring)] =
        from.tile ? (visit){false, from.tile->launch->id, from.tile->index, from.thread}
                  : (visit){.on_host = true};
    history->count = TS_MIN(history->count + 1, TS_COUNT(history->ring));
    return NULL;
}

ts_error ts_focus_back(void) {
    focus_history *history = this_history();
    if (!history->count)
        return ts_errorf(
            "There is no earlier focus to go back to. Choose one with `tile focus TILE`.");
    history->count--;
    visit earlier = history->ring[--history->next % TS_COUNT(history->ring)];
    ts_thread thread = {.thread = earlier.thread};
    if (!earlier.on_host) {
        TS_TRY(ts_target->find_tile(earlier.launch, earlier.tile, &thread.tile));
        if (!thread.tile || !ts_mask_has(&thread.tile->live, thread.thread))
            return ts_errorf("Thread %u of tile %lu has exited since it had the focus. Repeat the "
                             "command to go further back.",
                             earlier.thread, earlier.tile);
    }
    return move_to(thread);
}

static uint32_t last_thread(const ts_mask *threads) {
    uint32_t last = 0;
    TS_EACH_THREAD (thread, threads)
        last = thread;
    return last;
}

// Drops the threads that do not lie beyond the focus.
static void keep_beyond(ts_pick *pick, ts_thread from, bool backward, bool by_tile) {
    int order =
        backward ? ts_tile_order(from.tile, pick->tile) : ts_tile_order(pick->tile, from.tile);
    ts_mask below = ts_mask_first(from.thread + !backward);
    if (order < 0 || (!order && by_tile))
        pick->threads = (ts_mask){0};
    else if (!order)
        pick->threads = (backward ? ts_mask_and : ts_mask_without)(&pick->threads, &below);
}

static ts_error nothing_found(const ts_selection *selection, ts_direction direction) {
    TS_TRY(ts_selection_verdict(selection));
    const char *side = direction == TS_FORWARD    ? " after the focused one"
                       : direction == TS_BACKWARD ? " before the focused one"
                                                  : "";
    if (selection->undecided)
        return ts_errorf("No resident thread%s is known to match: %s.", side,
                         ts_left_out(selection));
    if (selection->where)
        return ts_errorf(
            "\"%s\" holds in no resident thread%s. `tile break LOCATION --where` waits "
            "for one.",
            ts_excerpt(selection->where->text), side);
    return ts_errorf("There is no resident thread to go to%s. `tile list` shows the tiles.", side);
}

ts_error ts_focus_chosen(ts_selector selector, ts_direction direction, bool by_tile) {
    ts_thread from;
    TS_TRY(ts_focused_thread(&from));
    bool backward = direction == TS_BACKWARD, by_match = selector.where || selector.flagged;
    selector.whole_grid = by_match || (direction && by_tile) || !from.tile;
    ts_selection selection;
    TS_TRY(ts_select_tiles(&selector, &selection));
    TS_TRY(ts_require_live(&selection));
    for (size_t step = 0; step < selection.picks.count; step++) {
        ts_pick *pick = &selection.picks.items[backward ? selection.picks.count - 1 - step : step];
        if (direction && from.tile)
            keep_beyond(pick, from, backward, by_tile && !by_match);
        TS_TRY(ts_narrow(&selection, pick));
        if (ts_mask_empty(&pick->threads))
            continue;
        TS_TRY(ts_notice_left_out(&selection));
        // Going from tile to tile keeps the thread, so that the same variables compare.
        bool keeps_thread = by_tile && !by_match && ts_mask_has(&pick->threads, from.thread);
        uint32_t thread = ts_mask_from(&pick->threads, 0);
        if (keeps_thread)
            thread = from.thread;
        else if (backward && (by_match || !by_tile))
            thread = last_thread(&pick->threads);
        return ts_focus_thread((ts_thread){pick->tile, thread});
    }
    return nothing_found(&selection, direction);
}

ts_error ts_thread_frame(ts_thread thread, ts_frame *frame) {
    ts_mask alone = {0};
    ts_mask_add(&alone, thread.thread);
    ts_stack_groups stack_groups;
    ts_frames frames;
    TS_TRY(ts_find_stack_groups(ts_scratch, thread.tile, &alone, &stack_groups));
    TS_TRY(ts_stack_class_frames(stack_groups.items->stack_class, &frames));
    uint32_t level;
    TS_TRY(ts_shown_level(thread.tile, thread.thread, &level));
    *frame = frames.items[TS_MIN(level, frames.count - 1)];
    return NULL;
}
