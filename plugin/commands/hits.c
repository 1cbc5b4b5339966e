// Warps can hit several breakpoints at one instant, but the debugger looks at only one of their
// addresses, and resumes them all if nothing there wants to stop. So the first question about a
// stop examines every hit, and each further question is answered from that. The debugger announces
// the breakpoints at its own address. For the others a proxy stops it, and Tilescope announces.
//
// A catch's threads stand just past its trap, where there is always a proxy.
//
// Any failure to examine a stop is a reason to stop: going on could skip a hit. A Ctrl-C that waits
// in the program will stop it by itself, and the hits that are left are tested after that.
#include "commands/breakpoints.h"

#include "commands/catch_stops.h"
#include "commands/trace_files.h"
#include "engine/places.h"
#include "engine/untested.h"
#include "engine/waiting_flags.h"
#include "model/members.h"
#include "render/catches.h"
#include "render/trace.h"
#include "session/interrupts.h"
#include "tilescope/session.h"

enum { TILES_BETWEEN_LOOKS = 16 };

// One breakpoint's matches at this stop.
typedef struct {
    int number;
    ts_slot first;
    bool is_asked; // The debugger will ask about it, and announce it.
    const char *text;
    const char *json; // Of a catch, else NULL.
} verdict;

// The result of examining a stop. It spans several entries: the debugger's questions about that
// stop, and then its announcement.
typedef struct {
    ts_arena *memory;
    TS_LIST(verdict) verdicts;
    const char *failure;
    bool has_asked_proxy;
    bool is_late;          // It was made as the program resumed, so the next stop is another one.
    bool is_at_breakpoint; // Else only proxies stand where the debugger looks.
    bool is_at_ordinary_breakpoint;
} examination;

TS_DEFINE_PART(examination, this_examination, &ts_this_session()->process)

typedef struct {
    int number;
    const ts_tile_breakpoint *breakpoint; // NULL for an ordinary one.
    ts_thread first;
    ts_members members;
    uint64_t count, others; // In the launch of the first, and in others.
    const char *remark;
    const ts_catch_event *event;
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
    if (match->breakpoint && match->breakpoint->format)
        return ts_write_trace(match, NULL);
    tally *found = NULL;
    TS_EACH (each, *all)
        if (each->number == match->number)
            found = each;
    if (!found) {
        found = TS_PUSH(ts_scratch, *all);
        *found = (tally){match->number,
                         match->breakpoint,
                         {match->tile, ts_mask_from(&match->threads, 0)},
                         .remark = match->remark,
                         .event = match->event};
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

static ts_error describe(tally *found, verdict *made) {
    ts_text text = {0};
    ts_launch_facts launch;
    TS_TRY(ts_describe_launch(found->first.tile, &launch));
    const char *threads = ts_members_text(&found->members, found->first.tile->launch->block);
    ts_addf(&text, "%s %d matched %s: %s.",
            found->breakpoint ? ts_format("Tile %s", ts_breakpoint_noun(found->breakpoint))
                              : "Breakpoint",
            found->number, ts_plural(found->count, "thread"), ts_fit(threads, 300));
    if (ts_is_known_launch(launch.number) || found->event)
        ts_addf(&text, " This is %s.", ts_launch_text(launch));
    if (found->others)
        ts_addf(&text, " %lu more matched elsewhere; see `tile threads`.", found->others);
    if (found->event) {
        ts_addf(&text, "\n%s", ts_catch_text(found->event));
        made->json =
            ts_keep(examined()->memory, ts_catch_json(found->event, found->count, threads));
    } else if (found->remark) {
        ts_addf(&text, " %s", found->remark);
    }
    made->text = ts_keep(examined()->memory, ts_format("%s\n", ts_string(&text)));
    return NULL;
}

static ts_error record(tallies *all, uint64_t asked_pc) {
    ts_breakpoints breakpoints = {0};
    if (all->count)
        TS_TRY(ts_host->breakpoints(&breakpoints));
    TS_EACH (each, breakpoints)
        examined()->is_at_breakpoint |= each->address == asked_pc;
    TS_EACH (found, *all) {
        verdict made = {found->number, ts_thread_slot(found->first.tile, found->first.thread)};
        TS_TRY(describe(found, &made));
        TS_EACH (each, breakpoints)
            made.is_asked |= each->number == made.number && each->address == asked_pc;
        *TS_PUSH(examined()->memory, examined()->verdicts) = made;
    }
    return NULL;
}

// It does nothing when this stop's hits have been examined already.
static ts_error match_new_hits(bool is_asked) {
    ts_hits hits, untested = {0};
    ts_thread focused;
    tallies all = {0};
    bool are_new, were_caught;
    TS_TRY(ts_target->hits(&hits, &are_new));
    if (!are_new)
        return NULL;
    if (!examined()->is_late)
        end_examination();
    TS_TRY(ts_focused_thread(&focused));
    uint64_t pc = focused.tile ? ts_thread_pc(focused.tile, focused.thread) : 0;
    if (is_asked && focused.tile)
        add_focused_warp(&hits, focused);
    TS_TRY(ts_place_waiting_flags());
    TS_TRY(ts_match_catches(handle, &all, &were_caught));
    TS_TRY(ts_match_hits(&hits, pc, handle, &all, &untested));
    if (untested.count) {
        ts_keep_untested_hits(&untested);
        ts_hold_stop(true);
    }
    return record(&all, is_asked ? pc : 0);
}

// The debugger has the terminal here, so Ctrl-C comes as an error. It is heard only between
// batches of tiles, so that it is known which are left.
static ts_error match_remaining_hits(void) {
    ts_hits hits;
    tallies all = {0};
    TS_TRY(ts_look());
    TS_TRY(ts_take_untested_hits(&hits));
    for (bool is_interrupted = false; hits.count && !is_interrupted;) {
        size_t count = TS_MIN(hits.count, TILES_BETWEEN_LOOKS);
        {
            TS_DEFER_CTRL_C;
            TS_TRY(ts_match_hits(&(ts_hits){hits.items, count}, 0, handle, &all, NULL));
        }
        hits = (ts_hits){hits.items + count, hits.count - count};
        TS_TRY(ts_target->has_pending_interrupt(&is_interrupted));
        is_interrupted |= ts_host->check_interrupt() != NULL;
    }
    ts_accept_interrupt();
    ts_keep_untested_hits(&hits);
    TS_TRY(record(&all, 0));
    TS_EACH (each, examined()->verdicts) {
        bool stops;
        TS_TRY(ts_host->count_hit(each->number, &stops));
        each->text = stops ? each->text : NULL;
        examined()->is_late |= stops;
    }
    return NULL;
}

void ts_test_remaining_hits(void) {
    if (!ts_count_untested_tiles())
        return;
    end_examination();
    note_failure(match_remaining_hits());
    note_failure(ts_host->restore_focus());
    examined()->is_late |= examined()->failure != NULL;
    ts_hold_stop(examined()->is_late || ts_count_untested_tiles());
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
    return examined()->failure ? MUST_STOP : HAS_VERDICTS;
}

bool ts_should_stop(int number) {
    if (ts_is_catch(ts_tile_breakpoint_numbered(number)))
        return ts_should_stop_for_change(number);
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

// The first that the debugger will not announce by itself, or NULL. Those of catches come first.
static const verdict *unasked_verdict(void) {
    TS_EACH (each, examined()->verdicts)
        if (!each->is_asked && each->text)
            return each;
    return NULL;
}

// GDB runs a breakpoint's commands as soon as it is given any command at the stop, and an editor is
// told the frame sooner still. So a catch's thread gets the focus while the proxy decides, and the
// proxy's own commands show its frame.
static bool is_focused_early(const verdict *first) {
    return first && first->json && !examined()->is_at_breakpoint;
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
    if (is_focused_early(unasked_verdict()))
        note_failure(ts_host->focus(&unasked_verdict()->first));
    return numbers->count;
}

static ts_error show_verdict(const verdict *first) {
    if (first) {
        note_failure(ts_host->focus(&first->first));
        TS_TRY(ts_host->write(ts_format("\nBreakpoint %d, ", first->number)));
    }
    return ts_host->announce(false, false);
}

ts_error ts_announce_proxy_stop(void) {
    const verdict *first = unasked_verdict();
    return is_focused_early(first) ? ts_host->write("\n") : show_verdict(first);
}

// Warps may have hit tile breakpoints at the moment of a stop that had another cause.
static ts_error examine_other_stop(void) {
    ts_tile_breakpoints all;
    ts_host_state state;
    bool has_target;
    TS_TRY(ts_list_tile_breakpoints(&all));
    if (!all.count || ts_count_untested_tiles() || examined()->is_late)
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

void ts_note_ordinary_stop(void) {
    examined()->is_at_ordinary_breakpoint = true;
}

static ts_error name_launch(ts_text *text) {
    ts_slot slot;
    ts_thread focused = {0};
    ts_launch_facts launch = {.number = TS_UNKNOWN_LAUNCH};
    bool is_on_gpu, has_target = false;
    TS_TRY(ts_host->focused(&slot, &is_on_gpu));
    if (is_on_gpu)
        TS_TRY(ts_try_look(&has_target));
    if (has_target)
        TS_TRY(ts_focused_thread(&focused));
    if (focused.tile)
        TS_TRY(ts_describe_launch(focused.tile, &launch));
    if (ts_is_known_launch(launch.number))
        ts_addf(text, "This is %s.\n", ts_launch_text(launch));
    return NULL;
}

ts_error ts_report_matches(void) {
    ts_text text = {0};
    const char *json = NULL;
    bool is_ordinary = examined()->is_at_ordinary_breakpoint;
    note_failure(examine_other_stop());
    ts_hold_stop(false);
    if (examined()->is_late && unasked_verdict())
        note_failure(show_verdict(unasked_verdict()));
    TS_EACH (each, examined()->verdicts) {
        ts_add(&text, each->text ?: "");
        json = json ?: each->text ? each->json : NULL;
    }
    if (json)
        ts_remember_catch(json);
    if (is_ordinary && !text.length)
        note_failure(name_launch(&text));
    if (ts_count_untested_tiles())
        ts_addf(&text,
                "Interrupted: the threads of %s stand at a breakpoint, and are still to be tested. "
                "`continue` tests them first.\n",
                ts_plural(ts_count_untested_tiles(), "tile"));
    if (examined()->failure)
        ts_addf(&text, "%s\n", examined()->failure);
    end_examination();
    return text.length ? ts_host->write(text.data) : NULL;
}
