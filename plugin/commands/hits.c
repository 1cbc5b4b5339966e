// Warps can hit several breakpoints at one instant, but the debugger looks at only one of their
// addresses, and resumes them all if nothing there wants to stop. So the first question about a
// stop examines every hit, and each further question is answered from that. The debugger announces
// the breakpoints at its own address. For the others a proxy stops it, and Tilescope announces.
//
// Any failure to examine a stop, Ctrl-C included, is a reason to stop: going on could skip a hit.
#include "commands/breakpoints.h"

#include "commands/trace_files.h"
#include "doctor/unbound.h"
#include "engine/places.h"
#include "engine/waiting_flags.h"
#include "model/members.h"
#include "render/trace.h"
#include "session/interrupts.h"
#include "tilescope/session.h"

// One breakpoint's matches at this stop.
typedef struct {
    int number;
    ts_slot first;
    bool is_asked; // The debugger will ask about it, and announce it.
    const char *text;
} verdict;

// The result of examining a stop. It spans several entries: the debugger's questions about that
// stop, and then its announcement.
typedef struct {
    ts_arena *memory;
    TS_LIST(verdict) verdicts;
    const char *failure;
    bool is_interrupted; // The program will stop for that by itself.
    bool has_asked_proxy;
} examination;

TS_DEFINE_PART(examination, this_examination, &ts_this_session()->process)

typedef struct {
    int number;
    bool is_ours;
    ts_thread first;
    ts_members members;
    uint64_t count, others; // In the launch of the first, and in others.
    const char *remark;
} tally;

typedef TS_LIST(tally) tallies;

static examination *examined(void) {
    examination *own = this_examination();
    if (!own->memory)
        own->memory = ts_arena_child(&ts_this_session()->process.memory);
    return own;
}

static void end_examination(void) {
    ts_arena_clear(examined()->memory);
    *examined() = (examination){examined()->memory};
}

// It is shown once the debugger has announced the stop.
static void note_failure(ts_error error) {
    if (!error)
        return;
    const char *message = error->kind == TS_ERROR_INTERRUPTED
                              ? "Interrupted: some threads of this pass were not traced or tested."
                              : ts_fit(error->message, 400);
    examined()->failure = ts_keep(examined()->memory, message);
    ts_accept_interrupt();
}

ts_error ts_write_trace(const ts_match *match, void *context) {
    (void)context;
    ts_frame place;
    ts_text lines = {0};
    TS_TRY(ts_place_of(match->pc, &place));
    if (match->breakpoint->path)
        return ts_trace_to_file(match, &place);
    ts_trace_lines(&lines, match, &place);
    return ts_host->write(ts_string(&lines));
}

static ts_error handle(const ts_match *match, void *context) {
    tallies *all = context;
    if (match->breakpoint && match->breakpoint->format) {
        TS_TRY(ts_write_trace(match, NULL));
        TS_TRY(ts_target->has_pending_interrupt(&examined()->is_interrupted));
        return examined()->is_interrupted ? ts_interrupted : NULL;
    }
    tally *found = NULL;
    TS_EACH (each, *all)
        if (each->number == match->number)
            found = each;
    if (!found) {
        found = TS_PUSH(ts_scratch, *all);
        *found = (tally){match->number,
                         match->breakpoint,
                         {match->tile, ts_mask_from(&match->threads, 0)},
                         .remark = match->remark};
    }
    if (match->tile->launch != found->first.tile->launch) {
        found->others += ts_mask_count(&match->threads);
        return NULL;
    }
    found->count += ts_mask_count(&match->threads);
    ts_members_add(&found->members, match->tile->index, &match->threads);
    return NULL;
}

// A warp that is stepped onto a breakpoint has not hit it, and the debugger will step it off again.
static void add_focused_warp(ts_hits *hits, ts_thread focused) {
    ts_hit *found = NULL;
    TS_EACH (hit, *hits)
        found = hit->tile == focused.tile ? hit : found;
    found = found ?: TS_PUSH(ts_scratch, *hits);
    found->tile = focused.tile;
    if (!ts_target->takes_own_steps)
        found->threads.warp[focused.thread / TS_LANES] |=
            focused.tile->active.warp[focused.thread / TS_LANES];
}

static ts_error describe(tally *found, const char **description) {
    ts_text text = {0};
    ts_launch_facts launch;
    TS_TRY(ts_describe_launch(found->first.tile, &launch));
    ts_addf(&text, "%s %d matched %s: %s.", found->is_ours ? "Tile breakpoint" : "Breakpoint",
            found->number, ts_plural(found->count, "thread"),
            ts_fit(ts_members_text(&found->members, found->first.tile->launch->block), 300));
    if (ts_is_known_launch(launch.number))
        ts_addf(&text, " This is %s.", ts_launch_text(launch));
    if (found->others)
        ts_addf(&text, " %lu more matched elsewhere; see `tile threads`.", found->others);
    if (found->remark)
        ts_addf(&text, " %s", found->remark);
    *description = ts_keep(examined()->memory, ts_format("%s\n", ts_string(&text)));
    return NULL;
}

static ts_error record(tallies *all, uint64_t asked_pc) {
    ts_breakpoints breakpoints = {0};
    if (all->count)
        TS_TRY(ts_host->breakpoints(&breakpoints));
    TS_EACH (found, *all) {
        verdict made = {found->number, ts_thread_slot(found->first.tile, found->first.thread)};
        TS_TRY(describe(found, &made.text));
        TS_EACH (each, breakpoints)
            made.is_asked |= each->number == made.number && each->address == asked_pc;
        *TS_PUSH(examined()->memory, examined()->verdicts) = made;
    }
    return NULL;
}

// It does nothing when this stop's hits have been examined already.
static ts_error match_new_hits(bool is_asked) {
    ts_hits hits;
    ts_thread focused;
    tallies all = {0};
    bool are_new;
    TS_TRY(ts_target->hits(&hits, &are_new));
    if (!are_new)
        return NULL;
    end_examination();
    TS_TRY(ts_focused_thread(&focused));
    uint64_t pc = focused.tile ? ts_thread_pc(focused.tile, focused.thread) : 0;
    if (is_asked && focused.tile)
        add_focused_warp(&hits, focused);
    TS_TRY(ts_place_waiting_flags());
    TS_TRY(ts_match_hits(&hits, pc, handle, &all));
    return record(&all, is_asked ? pc : 0);
}

static ts_error examine_hits(void) {
    TS_TRY(ts_look());
    return ts_target->hits ? match_new_hits(true) : ts_target->cannot_run;
}

typedef enum { RUNS_ON, MUST_STOP, HAS_VERDICTS } stop_state;

static stop_state examine(void) {
    ts_slot slot;
    bool is_on_gpu;
    ts_error error = ts_host->focused(&slot, &is_on_gpu);
    // Before its kernel is loaded, a breakpoint sits on the host's stub for it.
    if (!error && !is_on_gpu)
        return RUNS_ON;
    note_failure(error ?: examine_hits());
    note_failure(ts_host->restore_focus());
    if (!examined()->failure)
        return HAS_VERDICTS;
    return examined()->is_interrupted ? RUNS_ON : MUST_STOP;
}

bool ts_should_stop(int number) {
    stop_state state = examine();
    if (state != HAS_VERDICTS)
        return state == MUST_STOP;
    TS_EACH (each, examined()->verdicts)
        if (each->number == number) {
            note_failure(ts_host->focus(&each->first));
            return true;
        }
    return false;
}

bool ts_should_proxy_stop(ts_numbers *numbers) {
    stop_state state = examine();
    if (state != HAS_VERDICTS)
        return state == MUST_STOP;
    if (examined()->has_asked_proxy)
        return false;
    examined()->has_asked_proxy = true;
    TS_EACH (each, examined()->verdicts) {
        bool stops;
        if (each->is_asked)
            continue;
        ts_error error = ts_host->count_hit(each->number, &stops);
        note_failure(error);
        if (error || stops)
            *TS_PUSH(ts_scratch, *numbers) = each->number;
        else
            each->text = NULL;
    }
    return numbers->count;
}

ts_error ts_announce_proxy_stop(void) {
    TS_EACH (each, examined()->verdicts)
        if (!each->is_asked && each->text) {
            note_failure(ts_host->focus(&each->first));
            TS_TRY(ts_host->write(ts_format("\nBreakpoint %d, ", each->number)));
            break;
        }
    return ts_host->announce(false, false);
}

// Warps may have hit tile breakpoints at the moment of a stop that had another cause.
static ts_error examine_other_stop(void) {
    ts_tile_breakpoints all;
    ts_host_state state;
    bool has_target;
    TS_TRY(ts_list_tile_breakpoints(&all));
    if (!all.count)
        return NULL;
    TS_TRY(ts_host->state(&state));
    if (state.is_dump)
        return NULL;
    TS_TRY(ts_try_look(&has_target));
    if (!has_target || !ts_target->hits)
        return NULL;
    ts_error error = match_new_hits(false), restoring = ts_host->restore_focus();
    return error ?: restoring;
}

ts_error ts_report_matches(void) {
    ts_text text = {0};
    note_failure(examine_other_stop());
    TS_EACH (each, examined()->verdicts)
        ts_add(&text, each->text ?: "");
    if (examined()->failure)
        ts_addf(&text, "%s\n", examined()->failure);
    end_examination();
    return text.length ? ts_host->write(text.data) : NULL;
}

static ts_error explain_unhit(const ts_tile_breakpoint *breakpoint, const ts_request *request,
                              const char **cause) {
    if (request->history != TS_WAS_ON_GPU)
        return ts_explain_unbound(request->location, cause);
    if (breakpoint->selector.has_kernel && !ts_counts_of(breakpoint)->has_met_kernel)
        *cause = ts_format("No kernel with the number %u passed it. Stop in the launch, and take "
                           "its number from `tile list`.",
                           breakpoint->selector.kernel);
    else
        *cause = "Its code was loaded, but no chosen thread passed it. Check the sets against the "
                 "launch, and the condition.";
    return NULL;
}

static ts_error report_if_unhit(const ts_tile_breakpoint *breakpoint, const ts_request *request) {
    const ts_breakpoint_counts *counts = ts_counts_of(breakpoint);
    const char *cause;
    const char *name = ts_format("Tile %s %d (%s)", ts_breakpoint_noun(breakpoint),
                                 breakpoint->number, ts_excerpt(breakpoint->arguments));
    if (counts->undecided)
        return ts_host->write(ts_format("%s could not evaluate its condition in %s.\n", name,
                                        ts_plural(counts->undecided, "thread")));
    if (counts->matches || !request->is_enabled)
        return NULL;
    TS_TRY(explain_unhit(breakpoint, request, &cause));
    return ts_host->write(ts_format("%s was never hit. %s\n", name, cause));
}

ts_error ts_report_unhit(void) {
    ts_tile_breakpoints all;
    ts_requests requests = {0};
    TS_TRY(ts_list_tile_breakpoints(&all));
    if (all.count)
        TS_TRY(ts_host->requests(&requests));
    TS_EACH (request, requests) {
        const ts_tile_breakpoint *breakpoint = ts_tile_breakpoint_numbered(request->number);
        if (breakpoint)
            TS_TRY(report_if_unhit(breakpoint, request));
    }
    return NULL;
}
