#include "engine/run.h"

#include "engine/focus.h"
#include "engine/freeze.h"
#include "engine/places.h"
#include "model/names.h"

const char *const ts_outcome_names[] = {
    [TS_REACHED] = "reached",         [TS_PARTIAL] = "partial", [TS_EXITED] = "exited",
    [TS_BREAKPOINT] = "breakpoint",   [TS_FAULT] = "fault",     [TS_NO_PROGRESS] = "no-progress",
    [TS_INTERRUPTED] = "interrupted",
};

enum { PASSED = -1 }; // In place of the number of a breakpoint whose condition is false.

static ts_error choose_tile(const ts_selector *selector, const ts_tile **tile) {
    TS_TRY(ts_target->immovable);
    ts_selection selection;
    TS_TRY(ts_select(selector, &selection));
    TS_TRY(ts_require_live(&selection));
    if (selection.picks.count > 1)
        return "One tile runs at a time. Give --tile a single index.";
    *tile = selection.picks.items->tile;
    return ts_require_thawed(*tile);
}

static ts_error add_straggler(ts_run_report *report, uint64_t pc, uint32_t thread) {
    TS_EACH (group, report->stragglers)
        if (group->frame->pc == pc) {
            ts_mask_add(&group->threads, thread);
            return NULL;
        }
    ts_frame *frame = TS_NEW(ts_scratch, ts_frame, 1);
    TS_TRY(ts_place_of(pc, frame));
    ts_stragglers *group = TS_PUSH(ts_scratch, report->stragglers);
    group->frame = frame;
    ts_mask_add(&group->threads, thread);
    return NULL;
}

// Counts from a fresh look at the tile, and focuses the thread that the user will want.
static ts_error take_stock(const ts_journey *journey, const ts_tile *tile, uint32_t focused,
                           ts_run_report *report) {
    ts_mask arrived = {0};
    TS_EACH_THREAD (thread, &tile->live) {
        uint64_t pc = ts_thread_pc(tile, thread);
        if (ts_addresses_have(&journey->goals, pc))
            ts_mask_add(&arrived, thread);
        else
            TS_TRY(add_straggler(report, pc, thread));
    }
    report->arrived = ts_mask_count(&arrived);
    report->elsewhere = ts_mask_count(&tile->live) - report->arrived;
    report->exited -= report->arrived + report->elsewhere;
    const ts_mask *wanted = report->arrived ? &arrived : &tile->live;
    if (journey->outcome == TS_BREAKPOINT || journey->outcome == TS_FAULT) {
        focused = journey->culprit;
        wanted = &tile->live;
    }
    ts_slot slot =
        ts_thread_slot(tile, ts_mask_has(wanted, focused) ? focused : ts_mask_from(wanted, 0));
    return ts_host->focus(&slot);
}

// Finds a breakpoint at the journey's end whose condition holds in some thread. One that cannot be
// evaluated stops, as it does in the debugger.
static ts_error find_hit(ts_journey *journey, int *number) {
    const ts_tile *tile = journey->tile;
    ts_breakpoints breakpoints;
    TS_TRY(ts_host->breakpoints(&breakpoints));
    *number = 0;
    TS_EACH (breakpoint, breakpoints) {
        ts_mask threads = {0}, undecided = {0};
        TS_EACH_THREAD (thread, &tile->active)
            if (ts_thread_pc(tile, thread) == breakpoint->address)
                ts_mask_add(&threads, thread);
        if (ts_mask_empty(&threads))
            continue;
        ts_expression *condition;
        if (breakpoint->condition && !ts_expression_create(breakpoint->condition, NULL, &condition))
            TS_TRY(ts_filter(condition, tile, &threads, &undecided));
        threads = ts_mask_or(&threads, &undecided);
        *number = ts_mask_empty(&threads) ? PASSED : breakpoint->number;
        if (*number != PASSED) {
            journey->culprit = ts_mask_from(&threads, 0);
            break;
        }
    }
    return NULL;
}

// Leaves journey->tile as it now is: NULL once it has exited.
static ts_error travel(ts_journey *journey, ts_run_report *report) {
    do {
        TS_TRY(ts_target->travel(journey));
        TS_TRY(ts_look());
        TS_TRY(ts_target->find_tile(report->launch.id, report->tile, &journey->tile));
        report->breakpoint = 0;
        if (journey->tile && journey->outcome == TS_BREAKPOINT)
            TS_TRY(find_hit(journey, &report->breakpoint));
        // A queued tile that took this one's place may have stopped at a breakpoint.
        else if (journey->outcome == TS_BREAKPOINT)
            journey->outcome = TS_REACHED;
    } while (report->breakpoint == PASSED);
    return NULL;
}

static ts_outcome judge(const ts_journey *journey, const ts_run_report *report,
                        uint32_t travellers) {
    // Threads that wait at a barrier for those that have arrived are as far as they can get.
    bool held_by_arrivals = journey->outcome == TS_NO_PROGRESS && report->arrived;
    if (journey->outcome != TS_REACHED && !held_by_arrivals)
        return journey->outcome;
    return !journey->tile ? TS_EXITED : report->arrived < travellers ? TS_PARTIAL : TS_REACHED;
}

ts_error ts_run_to(const ts_selector *selector, const char *location, double patience,
                   ts_run_report *report) {
    ts_journey journey = {.patience = patience};
    ts_thread focused;
    ts_frame goal;
    TS_TRY(choose_tile(selector, &journey.tile));
    TS_TRY(ts_focused_thread(&focused));
    TS_TRY(ts_resolve_device(location, &journey.goals));
    TS_TRY(ts_place_of(*journey.goals.items, &goal));
    uint32_t travellers = ts_mask_count(&journey.tile->live);
    *report = (ts_run_report){.launch = *journey.tile->launch,
                              .tile = journey.tile->index,
                              .exited = ts_volume(journey.tile->launch->block),
                              .goal = ts_line_text(&goal)};
    TS_TRY(travel(&journey, report));
    if (journey.tile)
        TS_TRY(take_stock(&journey, journey.tile, focused.thread, report));
    report->outcome = judge(&journey, report, travellers);
    report->explanation = journey.explanation;
    return NULL;
}
