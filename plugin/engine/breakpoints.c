#include "engine/breakpoints.h"

#include "engine/sources.h"
#include "session/interrupts.h"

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

ts_tile_breakpoints ts_list_tile_breakpoints(void) {
    ts_tile_breakpoints list = {0};
    ts_requests requests = {0};
    bool has_asked = false, is_known = false;
    for (ts_tile_breakpoint *place = places; place < places + MAX_TILE_BREAKPOINTS; place++) {
        if (!place->number)
            continue;
        if (!has_asked)
            is_known = !ts_host->requests(&requests);
        has_asked = true;
        bool exists = !is_known;
        TS_EACH (request, requests)
            exists |= request->number == place->number;
        if (exists) {
            *TS_PUSH(ts_scratch, list) = place;
        } else {
            ts_arena_clear(&place->memory);
            *place = (ts_tile_breakpoint){0};
        }
    }
    return list;
}

void ts_reset_breakpoint_counts(void) {
    for (ts_tile_breakpoint *place = places; place < places + MAX_TILE_BREAKPOINTS; place++) {
        place->matches = place->undecided = 0;
        place->has_met_kernel = false;
    }
}

static void correct_places(const ts_tile_breakpoint *breakpoint, ts_breakpoint_places *all) {
    ts_addresses given = {0};
    TS_EACH (place, *all)
        if (place->number == breakpoint->number)
            *TS_PUSH(ts_scratch, given) = place->address;
    ts_addresses right = given;
    ts_correct_addresses(breakpoint->named, &right);
    TS_EACH (place, *all)
        if (place->number == breakpoint->number)
            place->is_misplaced = !ts_addresses_have(&right, place->address);
    TS_EACH (address, right)
        if (!ts_addresses_have(&given, *address))
            *TS_PUSH(ts_scratch, *all) =
                (ts_breakpoint_place){breakpoint->number, *address, .needs_proxy = true};
}

ts_error ts_list_breakpoint_places(ts_breakpoint_places *all) {
    ts_breakpoints enabled;
    ts_requests requests;
    *all = (ts_breakpoint_places){0};
    TS_TRY(ts_host->breakpoints(&enabled));
    TS_TRY(ts_host->requests(&requests));
    TS_EACH (each, enabled)
        *TS_PUSH(ts_scratch, *all) =
            (ts_breakpoint_place){each->number, each->address, each->condition};
    TS_EACH (request, requests) {
        const ts_tile_breakpoint *ours = ts_tile_breakpoint_numbered(request->number);
        if (ours && request->is_enabled)
            correct_places(ours, all);
    }
    return NULL;
}

static bool names_tiles(const ts_tile_breakpoint *breakpoint) {
    const ts_set *tiles = breakpoint ? &breakpoint->selector.tiles : NULL;
    return tiles && tiles->given && !tiles->all && !tiles->flagged && !tiles->frozen;
}

static bool is_selective(uint64_t address) {
    ts_breakpoint_places all;
    bool any = false;
    ts_list_breakpoint_places(&all);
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

// A proxy stands at each address that the debugger does not know of. With several breakpoints, one
// stands beside each, so that Tilescope hears of every stop: see commands/hits.c.
static ts_error choose_proxies(ts_paths *beside, ts_addresses *alone) {
    ts_requests requests;
    ts_breakpoint_places all = {0};
    ts_host_state state;
    TS_TRY(ts_host->requests(&requests));
    TS_EACH (request, requests)
        if (request->is_enabled && request->number > 0)
            *TS_PUSH(ts_scratch, *beside) = request->location;
    if (beside->count < 2)
        beside->count = 0;
    TS_TRY(ts_host->state(&state));
    if (state.has_devices && !state.is_dump)
        TS_TRY(ts_list_breakpoint_places(&all));
    TS_EACH (place, all)
        if (place->needs_proxy)
            *TS_PUSH(ts_scratch, *alone) = place->address;
    return NULL;
}

void ts_arm_breakpoints(void) {
    static const ts_break_filter break_filter = {is_selective, wants_tile, is_trace};
    bool has_any = ts_list_tile_breakpoints().count;
    ts_paths beside = {0};
    ts_addresses alone = {0};
    ts_set_break_filter(has_any ? &break_filter : NULL);
    if (!has_any || !choose_proxies(&beside, &alone))
        ts_host->set_proxies(&beside, &alone);
}

// A line that the debugger has no code for may still get some, unless it is past the file's end.
static ts_error check_line(ts_named_line named) {
    ts_strings lines = {0};
    if (!named.file ||
        (named.line && (ts_source_lines(named.file, &lines) || named.line <= lines.count)))
        return NULL;
    return ts_errorf("There is no line %u in %s. Choose one of its lines.", named.line, named.file);
}

ts_error ts_add_tile_breakpoint(ts_tile_breakpoint *wanted, bool *is_pending) {
    ts_frames decoded = {0};
    wanted->named = ts_line_named_by(wanted->location);
    TS_TRY(check_line(wanted->named));
    if (wanted->named.line && !wanted->named.file &&
        !ts_symbols->decode(wanted->location, &decoded) && decoded.count)
        wanted->named.file = decoded.items->file;
    ts_list_tile_breakpoints();
    ts_tile_breakpoint *added = ts_tile_breakpoint_numbered(0);
    if (!added)
        return ts_errorf("There are already %d tile breakpoints and traces. Delete one.",
                         MAX_TILE_BREAKPOINTS);
    TS_DEFER_CTRL_C;
    TS_TRY(ts_host->add_breakpoint(wanted->location, &wanted->number, is_pending));
    *added = *wanted;
    ts_arena *memory = &added->memory;
    const char **texts[] = {&added->location,  &added->arguments,      &added->format,
                            &added->path,      &added->selector.where, &added->selector.function,
                            &added->named.file};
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
