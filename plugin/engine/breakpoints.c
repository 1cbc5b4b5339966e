#include "engine/breakpoints.h"

#include "engine/places.h"
#include "engine/sources.h"
#include "model/deferral.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TILE_BREAKPOINTS = 256 };

// A free place has the number 0.
static ts_tile_breakpoint places[MAX_TILE_BREAKPOINTS];

ts_tile_breakpoint *ts_tile_breakpoint_numbered(int number) {
    for (ts_tile_breakpoint *place = places; place < places + MAX_TILE_BREAKPOINTS; place++)
        if (place->number == number)
            return place;
    return NULL;
}

static bool still_exists(int number) {
    ts_requests requests = {0};
    if (ts_host->requests(&requests))
        return true;
    TS_EACH (request, requests)
        if (request->number == number)
            return true;
    return false;
}

ts_tile_breakpoints ts_list_tile_breakpoints(void) {
    ts_tile_breakpoints list = {0};
    for (ts_tile_breakpoint *place = places; place < places + MAX_TILE_BREAKPOINTS; place++) {
        if (place->number && still_exists(place->number)) {
            *TS_PUSH(ts_scratch, list) = place;
        } else if (place->number) {
            ts_arena_clear(&place->memory);
            *place = (ts_tile_breakpoint){0};
        }
    }
    return list;
}

static bool names_tiles(const ts_tile_breakpoint *breakpoint) {
    const ts_set *tiles = breakpoint ? &breakpoint->selector.tiles : NULL;
    return tiles && tiles->given && !tiles->all && !tiles->flagged && !tiles->frozen;
}

static bool is_selective(uint64_t address) {
    ts_breakpoints all = {0};
    bool any = false;
    ts_host->breakpoints(&all);
    TS_EACH (each, all)
        if (each->address == address &&
            !(any = names_tiles(ts_tile_breakpoint_numbered(each->number))))
            return false;
    return any;
}

static bool wants_tile(const ts_launch *launch, uint64_t tile) {
    for (const ts_tile_breakpoint *place = places; place < places + MAX_TILE_BREAKPOINTS; place++)
        if (names_tiles(place) && ts_set_has(&place->selector.tiles, tile, launch->grid))
            return true;
    return false;
}

static bool is_trace(uint64_t address) {
    ts_breakpoints all = {0};
    ts_host->breakpoints(&all);
    TS_EACH (each, all) {
        const ts_tile_breakpoint *ours = ts_tile_breakpoint_numbered(each->number);
        if (each->address == address && ours && ours->format)
            return true;
    }
    return false;
}

void ts_arm_breakpoints(void) {
    static const ts_pursuer pursuer = {is_selective, wants_tile, is_trace};
    ts_pursue(ts_list_tile_breakpoints().count ? &pursuer : NULL);
}

// A line that the debugger has no code for may still get some, unless it is past the file's end.
static ts_error check_line(const char *location, uint64_t *named) {
    const char *colon = strrchr(location, ':');
    char *end;
    uint64_t line = colon ? strtoull(colon + 1, &end, 10) : 0;
    if (!colon || *end)
        return NULL;
    *named = line;
    size_t quoted = *location == '\'' || *location == '"';
    const char *file = ts_substring(ts_scratch, location + quoted,
                                    TS_MAX((size_t)(colon - location), 2 * quoted) - 2 * quoted);
    ts_strings lines = {0};
    if (line && (ts_source_lines(file, &lines) || line <= lines.count))
        return NULL;
    return ts_errorf("There is no line %lu in %s. Choose one of its lines.", line, file);
}

ts_error ts_add_tile_breakpoint(ts_tile_breakpoint *wanted, bool *is_pending) {
    TS_TRY(check_line(wanted->location, &wanted->line));
    ts_list_tile_breakpoints();
    ts_tile_breakpoint *added = ts_tile_breakpoint_numbered(0);
    if (!added)
        return ts_errorf("There are already %d tile breakpoints and traces. Delete one.",
                         MAX_TILE_BREAKPOINTS);
    TS_DEFER_CTRL_C;
    TS_TRY(ts_host->add_breakpoint(wanted->location, &wanted->number, is_pending));
    *added = *wanted;
    ts_arena *memory = &added->memory;
    const char **texts[] = {&added->location, &added->arguments,      &added->format,
                            &added->path,     &added->selector.where, &added->selector.function};
    for (size_t index = 0; index < TS_COUNT(texts); index++)
        *texts[index] = ts_keep(memory, *texts[index]);
    added->selector.tiles = ts_set_keep(memory, &wanted->selector.tiles);
    added->selector.threads = ts_set_keep(memory, &wanted->selector.threads);
    added->expressions.count = 0;
    TS_EACH (expression, wanted->expressions)
        *TS_PUSH(memory, added->expressions) = ts_keep(memory, *expression);
    ts_arm_breakpoints();
    return NULL;
}

// One breakpoint at one address, with its expressions compiled for this stop.
typedef struct {
    ts_tile_breakpoint *breakpoint;
    uint64_t address;
    ts_expression *where, **columns;
} filter;

// The debugger moves a breakpoint on a line without code to the next line with some, even if that
// is in another function.
static bool has_slid_away(const filter *made) {
    uint64_t start, end;
    uint32_t step;
    ts_frames here, entry;
    return made->breakpoint->line && ts_target->function_at(made->address, &start, &end, &step) &&
           !ts_frames_at(made->address, &here) && !ts_frames_at(start, &entry) && here.count == 1 &&
           entry.count == 1 && here.items->line > made->breakpoint->line &&
           entry.items->line > made->breakpoint->line;
}

static ts_error prepare(filter *made) {
    const ts_tile_breakpoint *breakpoint = made->breakpoint;
    const ts_selector *selector = &breakpoint->selector;
    if (selector->where)
        TS_TRY(ts_expression_create(selector->where, selector->function, &made->where));
    made->columns = TS_NEW(ts_scratch, ts_expression *, breakpoint->expressions.count);
    for (size_t column = 0; column < breakpoint->expressions.count; column++)
        TS_TRY(ts_expression_create(breakpoint->expressions.items[column], selector->function,
                                    &made->columns[column]));
    return NULL;
}

static ts_error narrow(const filter *test, ts_match *match) {
    const ts_selector *selector = &test->breakpoint->selector;
    ts_mask chosen = ts_chosen_threads(selector, match->tile), undecided = {0};
    match->threads = ts_mask_and(&match->threads, &chosen);
    uint32_t kernel;
    if (selector->has_kernel && !ts_mask_empty(&match->threads)) {
        TS_TRY(ts_kernel_number(match->tile, &kernel));
        if (kernel != selector->kernel)
            match->threads = (ts_mask){0};
    }
    if (!test->where)
        return NULL;
    TS_TRY(ts_filter(test->where, match->tile, &match->threads, &undecided));
    TS_TRY(ts_expression_verdict(test->where));
    // A condition that cannot be evaluated may be true, and no thread may be missed.
    match->threads = ts_mask_or(&match->threads, &undecided);
    return NULL;
}

static ts_error match_hit(ts_arena *arena, const filter *test, const ts_hit *hit,
                          ts_match_handler *handler, void *context) {
    ts_tile_breakpoint *breakpoint = test->breakpoint;
    ts_match match = {breakpoint, hit->tile, .pc = test->address};
    TS_EACH_THREAD (thread, &hit->threads)
        if (ts_thread_pc(hit->tile, thread) == test->address)
            ts_mask_add(&match.threads, thread);
    TS_TRY(narrow(test, &match));
    if (ts_mask_empty(&match.threads))
        return NULL;
    match.values = ts_alloc(arena, breakpoint->expressions.count, sizeof *match.values);
    for (size_t column = 0; column < breakpoint->expressions.count; column++) {
        TS_TRY(ts_evaluate(arena, test->columns[column], hit->tile, &match.threads,
                           match.values[column]));
        TS_TRY(ts_expression_verdict(test->columns[column]));
    }
    breakpoint->matches += ts_mask_count(&match.threads);
    breakpoint->has_matched = true;
    return handler(&match, context);
}

ts_error ts_match_hits(const ts_hits *hits, ts_match_handler *handler, void *context) {
    for (ts_tile_breakpoint *place = places; place < places + MAX_TILE_BREAKPOINTS; place++)
        place->has_matched = false;
    ts_breakpoints enabled;
    TS_LIST(filter) filters = {0};
    TS_TRY(ts_host->breakpoints(&enabled));
    TS_EACH (each, enabled) {
        filter made = {ts_tile_breakpoint_numbered(each->number), each->address};
        if (!made.breakpoint || has_slid_away(&made))
            continue;
        TS_TRY(prepare(&made));
        *TS_PUSH(ts_scratch, filters) = made;
    }
    ts_arena *arena = ts_arena_child(ts_scratch);
    TS_EACH (hit, *hits)
        TS_EACH (test, filters) {
            ts_error error = match_hit(arena, test, hit, handler, context);
            if (error)
                return error == ts_interrupted
                           ? error
                           : ts_errorf("Breakpoint %d: %s", test->breakpoint->number, error);
            ts_arena_clear(arena);
        }
    return NULL;
}
