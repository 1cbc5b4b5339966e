#include "engine/matching.h"

#include "tilescope/session.h"

// One breakpoint at one address, with its expressions compiled for this stop.
typedef struct {
    ts_breakpoint_place place;
    ts_tile_breakpoint *breakpoint;
    bool is_prepared;
    ts_expression *where, **columns;
    const char *remark;
} filter;

static ts_error prepare(filter *test) {
    const ts_tile_breakpoint *breakpoint = test->breakpoint;
    test->is_prepared = true;
    if (!breakpoint) {
        const char *condition = test->place.condition;
        ts_error error = condition ? ts_expression_create(condition, NULL, &test->where) : NULL;
        if (error)
            test->remark = ts_format("Its condition could not be evaluated: %s", error->message);
        return ts_only_interruption(error);
    }
    ts_substitute substitute;
    TS_TRY(ts_find_substitute(breakpoint->named, test->place.address, &substitute));
    test->place.is_misplaced |= substitute.is_in_later_function;
    if (substitute.line)
        test->remark = ts_format("Line %u has no code, so it stands at line %u.",
                                 breakpoint->named.line, substitute.line);
    const ts_selector *selector = &breakpoint->selector;
    if (selector->where)
        TS_TRY(ts_expression_create(selector->where, selector->function, &test->where));
    test->columns = TS_NEW(ts_scratch, ts_expression *, breakpoint->expressions.count);
    for (size_t column = 0; column < breakpoint->expressions.count; column++)
        TS_TRY(ts_expression_create(breakpoint->expressions.items[column], selector->function,
                                    &test->columns[column]));
    return NULL;
}

// Said at once for the first threads, and counted for the rest: there may be millions.
static ts_error note_undecided(const filter *test, const ts_tile *tile, const ts_mask *threads) {
    ts_tile_breakpoint *breakpoint = test->breakpoint;
    ts_breakpoint_counts *counts = ts_counts_of(breakpoint);
    bool is_first = !counts->undecided;
    counts->undecided += ts_mask_count(threads);
    if (!is_first)
        return NULL;
    return ts_host->notice(
        ts_format("Tile %s %d: \"%s\" could not be evaluated in %s of %s (%s). "
                  "Such threads do not match.",
                  ts_breakpoint_noun(breakpoint), breakpoint->number, ts_excerpt(test->where->text),
                  ts_plural(ts_mask_count(threads), "thread"), ts_tile_text(tile),
                  ts_fit(test->where->undecided_reason, 200)));
}

void ts_add_remark(const char **remarks, const char *remark) {
    if (remark)
        *remarks = *remarks ? ts_format("%s %s", *remarks, remark) : remark;
}

ts_error ts_narrow_match(ts_match *match) {
    const ts_selector *selector = &match->breakpoint->selector;
    ts_mask chosen = ts_chosen_threads(selector, match->tile);
    bool is_chosen;
    const char *doubt;
    TS_TRY(ts_chooses_launch(selector, match->tile, &is_chosen, &doubt));
    ts_add_remark(&match->remark, doubt);
    if (selector->has_kernel) {
        uint32_t kernel;
        TS_TRY(ts_kernel_number(match->tile, &kernel));
        ts_counts_of(match->breakpoint)->has_met_kernel |= kernel == selector->kernel;
        is_chosen &= kernel == selector->kernel;
    }
    match->threads = is_chosen ? ts_mask_and(&match->threads, &chosen) : (ts_mask){0};
    return NULL;
}

static ts_error narrow(const filter *test, ts_match *match) {
    ts_mask undecided = {0};
    TS_TRY(ts_narrow_match(match));
    if (!test->where || ts_mask_empty(&match->threads))
        return NULL;
    TS_TRY(ts_filter(test->where, match->tile, &match->threads, &undecided));
    TS_TRY(ts_expression_verdict(test->where));
    return ts_mask_empty(&undecided) ? NULL : note_undecided(test, match->tile, &undecided);
}

// The debugger stops at its own breakpoints when it cannot evaluate their conditions.
static ts_error narrow_as_debugger(const filter *test, ts_match *match) {
    ts_mask undecided = {0};
    if (!test->where)
        return NULL;
    TS_TRY(ts_filter(test->where, match->tile, &match->threads, &undecided));
    if (ts_mask_empty(&match->threads) && !ts_mask_empty(&undecided)) {
        match->threads = undecided;
        match->remark =
            ts_format("Its condition could not be evaluated (%s).", test->where->undecided_reason);
    }
    return NULL;
}

static ts_error match_hit(ts_arena *arena, filter *test, const ts_hit *hit,
                          ts_match_handler *handler, void *context) {
    ts_tile_breakpoint *breakpoint = test->breakpoint;
    ts_match match = {test->place.number, breakpoint, hit->tile, .pc = test->place.address};
    TS_EACH_THREAD (thread, &hit->threads)
        if (ts_thread_pc(hit->tile, thread) == match.pc)
            ts_mask_add(&match.threads, thread);
    if (ts_mask_empty(&match.threads))
        return NULL;
    if (!test->is_prepared)
        TS_TRY(prepare(test));
    if (test->place.is_misplaced)
        return NULL;
    match.remark = test->remark;
    TS_TRY(breakpoint ? narrow(test, &match) : narrow_as_debugger(test, &match));
    if (ts_mask_empty(&match.threads))
        return NULL;
    if (ts_target->note_match)
        ts_target->note_match(hit->tile, &match.threads);
    TS_TRY(ts_number_launch(hit->tile, &match.launch));
    if (!breakpoint)
        return handler(&match, context);
    match.values = ts_alloc(arena, breakpoint->expressions.count, sizeof *match.values);
    for (size_t column = 0; column < breakpoint->expressions.count; column++) {
        TS_TRY(ts_evaluate(arena, test->columns[column], hit->tile, &match.threads,
                           match.values[column]));
        TS_TRY(ts_expression_verdict(test->columns[column]));
    }
    ts_counts_of(breakpoint)->matches += ts_mask_count(&match.threads);
    return handler(&match, context);
}

ts_error ts_match_hits(const ts_hits *hits, uint64_t left_to_debugger, ts_match_handler *handler,
                       void *context, ts_hits *untested) {
    ts_breakpoint_places places;
    TS_LIST(filter) filters = {0};
    TS_TRY(ts_list_breakpoint_places(&places));
    TS_EACH (place, places) {
        ts_tile_breakpoint *breakpoint = ts_tile_breakpoint_numbered(place->number);
        if (breakpoint && breakpoint->format && ts_is_traced_by_gate(place->number, place->address))
            continue;
        if (breakpoint || place->address != left_to_debugger)
            *TS_PUSH(ts_scratch, filters) = (filter){*place, breakpoint};
    }
    ts_arena *arena = ts_arena_child(ts_scratch);
    ts_thread focused = {0};
    bool is_interrupted = false;
    if (untested)
        TS_TRY(ts_focused_thread(&focused));
    TS_EACH (hit, *hits) {
        // The debugger steps the focused warp off its breakpoint, so that one cannot wait.
        if (is_interrupted && hit->tile != focused.tile) {
            *TS_PUSH(ts_scratch, *untested) = *hit;
            continue;
        }
        TS_EACH (test, filters) {
            ts_error error = match_hit(arena, test, hit, handler, context);
            TS_TRY(ts_explain(error, "Breakpoint %d: ", test->place.number));
            ts_arena_clear(arena);
        }
        if (untested && !is_interrupted)
            TS_TRY(ts_target->has_pending_interrupt(&is_interrupted));
    }
    return NULL;
}
