#include "commands/breakpoints.h"

#include "commands/trace_files.h"
#include "commands/waiting_flags.h"
#include "doctor/unbound.h"
#include "engine/places.h"
#include "model/members.h"
#include "report/trace.h"

#include <stdio.h>

// Waits for the debugger's own announcement of the stop.
static char verdict[1024];

typedef struct {
    int asked; // The breakpoint that the debugger will announce.
    uint64_t asked_pc;
    ts_thread first;
    const ts_tile_breakpoint *breakpoint;
    ts_members members;
    uint64_t count, others;
    bool is_interrupted; // The program will stop for that by itself.
} tally;

ts_error ts_write_trace(const ts_match *match, void *context) {
    (void)context;
    ts_frame place;
    ts_text lines = {0};
    TS_TRY(ts_place_of(match->pc, &place));
    if (match->breakpoint->path)
        return ts_trace_to_file(match, &place);
    ts_trace_lines(&lines, match, &place);
    ts_host->write(ts_string(&lines));
    return NULL;
}

static ts_error handle(const ts_match *match, void *context) {
    tally *found = context;
    if (match->breakpoint->format) {
        TS_TRY(ts_write_trace(match, NULL));
        found->is_interrupted = ts_target->has_pending_interrupt();
        return found->is_interrupted ? ts_interrupted : NULL;
    }
    if (!found->breakpoint ||
        (match->breakpoint->number == found->asked && found->breakpoint->number != found->asked))
        *found = (tally){found->asked,
                         found->asked_pc,
                         {match->tile, ts_mask_from(&match->threads, 0)},
                         match->breakpoint,
                         .others = found->others + found->count};
    if (match->breakpoint != found->breakpoint ||
        match->tile->launch != found->first.tile->launch) {
        found->others += ts_mask_count(&match->threads);
        return NULL;
    }
    found->count += ts_mask_count(&match->threads);
    ts_members_add(&found->members, match->tile->index, &match->threads);
    return NULL;
}

// A warp that is stepped onto a breakpoint has not hit it, and the debugger will step it off again.
static ts_error add_focused_warp(ts_hits *hits, uint64_t *pc) {
    ts_thread focused;
    TS_TRY(ts_focused_thread(&focused));
    ts_hit *found = NULL;
    TS_EACH (hit, *hits)
        found = hit->tile == focused.tile ? hit : found;
    if (!focused.tile)
        return NULL;
    found = found ?: TS_PUSH(ts_scratch, *hits);
    found->tile = focused.tile;
    *pc = ts_thread_pc(focused.tile, focused.thread);
    if (!ts_target->flow_at) // Its steps are its own, so it knows of their hits.
        return NULL;
    found->threads.warp[focused.thread / TS_LANES] |=
        focused.tile->active.warp[focused.thread / TS_LANES];
    return NULL;
}

// `is_new` is false when this stop's hits have been examined already.
static ts_error examine(tally *found, bool *is_new) {
    ts_hits hits;
    TS_TRY(ts_look());
    if (!ts_target->hits)
        return ts_target->immovable;
    TS_TRY(ts_target->hits(&hits, is_new));
    if (!*is_new)
        return NULL;
    if (found->asked)
        TS_TRY(add_focused_warp(&hits, &found->asked_pc));
    TS_TRY(ts_place_waiting_flags());
    TS_TRY(ts_match_hits(&hits, handle, found));
    if (!found->breakpoint)
        return NULL;
    snprintf(verdict, sizeof verdict, "Tile breakpoint %d matched %s: %s.%s\n",
             found->breakpoint->number, ts_plural(found->count, "thread"),
             ts_fit(ts_members_text(&found->members, found->first.tile->launch->block), 300),
             found->others
                 ? ts_format(" %lu more matched elsewhere; see `tile threads`.", found->others)
                 : "");
    return NULL;
}

bool ts_should_stop(int number) {
    ts_slot slot;
    // Before its kernel is loaded, a breakpoint sits on the host's stub for it.
    if (!ts_host->focused(&slot))
        return false;
    tally found = {number};
    bool is_new = false;
    ts_error error = examine(&found, &is_new);
    if (!error && found.breakpoint) {
        slot = ts_thread_slot(found.first.tile, found.first.thread);
        error = ts_host->focus(&slot);
    }
    ts_host->give_back();
    if (error)
        snprintf(verdict, sizeof verdict, "%s\n",
                 error == ts_interrupted
                     ? "Interrupted: some threads of this pass were not traced or tested."
                     : ts_fit(error, 400));
    if (found.is_interrupted)
        return false;
    const ts_tile_breakpoint *asked = ts_tile_breakpoint_numbered(number);
    // Another warp may have matched elsewhere, and the debugger asks about only this address.
    bool matched_here = asked && asked->has_matched && !asked->format;
    return error || matched_here ||
           (found.breakpoint &&
            ts_thread_pc(found.first.tile, found.first.thread) != found.asked_pc);
}

void ts_report_matches(void) {
    ts_host_state state;
    bool is_new;
    // Other warps may have hit them at the moment of a stop that had another cause.
    if (ts_list_tile_breakpoints().count && !ts_host->state(&state) && !state.is_dump) {
        examine(&(tally){0}, &is_new);
        ts_host->give_back();
    }
    ts_host->write(verdict);
    *verdict = '\0';
}

void ts_report_unhit(void) {
    ts_requests requests = {0};
    if (!ts_list_tile_breakpoints().count || ts_host->requests(&requests))
        return;
    TS_EACH (request, requests) {
        ts_tile_breakpoint *breakpoint = ts_tile_breakpoint_numbered(request->number);
        if (breakpoint && !breakpoint->matches && request->is_enabled)
            ts_host->write(ts_format(
                "Tile %s %d (%s) was never hit. %s\n", breakpoint->format ? "trace" : "breakpoint",
                breakpoint->number, ts_excerpt(breakpoint->arguments),
                request->history == TS_WAS_ON_GPU ? "Its code was loaded, but no chosen thread "
                                                    "passed it. Check the sets against the "
                                                    "launch, and the condition."
                                                  : ts_explain_unbound(request->location)));
    }
}
