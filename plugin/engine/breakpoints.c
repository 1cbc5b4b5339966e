#include "engine/breakpoints.h"

#include "base/map.h"
#include "engine/sources.h"
#include "engine/untested.h"
#include "model/numbers.h"
#include "modules/modules.h"
#include "session/interrupts.h"
#include "tilescope/session.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TILE_BREAKPOINTS = 256 };

// They belong to the debugger, as its own breakpoints do, and not to one inferior.
static struct {
    ts_tile_breakpoint *items[MAX_TILE_BREAKPOINTS]; // In the order of their numbers.
    size_t count;
    // A user's function can delete one while a command is using it, so they are freed later.
    ts_tile_breakpoint *deleted;
} table;

TS_DEFINE_PART(ts_map, counts_by_number, &ts_this_session()->process)

ts_breakpoint_counts *ts_counts_of(const ts_tile_breakpoint *breakpoint) {
    ts_arena *memory = &ts_this_session()->process.memory;
    void **counts =
        ts_map_at(memory, counts_by_number(), &breakpoint->number, sizeof breakpoint->number);
    return *counts = *counts ?: TS_NEW(memory, ts_breakpoint_counts, 1);
}

ts_error ts_bytes_of(const ts_tile_breakpoint *breakpoint, ts_catch_bytes *bytes) {
    const ts_catch_bytes *found = ts_counts_of(breakpoint)->bytes;
    const ts_catch_bytes *earlier = breakpoint->bytes;
    *bytes = (ts_catch_bytes){breakpoint->operand.text, .space = TS_GLOBAL};
    if (found || (earlier && !breakpoint->operand.at))
        return ts_find_loaded_bytes(found ?: earlier, bytes);
    // The type is known from an earlier run, which is enough to compile a condition.
    bytes->type = earlier ? earlier->type : NULL;
    if (breakpoint->operand.type)
        bytes->type = ts_number_type(breakpoint->operand.type).type;
    return NULL;
}

static int compare_number(const void *number, const void *item) {
    return TS_ORDER(*(const int *)number, (*(ts_tile_breakpoint *const *)item)->number);
}

// In the table, or -1.
static ptrdiff_t index_of(int number) {
    ts_tile_breakpoint **found = (ts_tile_breakpoint **)bsearch(
        &number, (void *)table.items, table.count, sizeof(ts_tile_breakpoint *), compare_number);
    return found ? found - table.items : -1;
}

ts_tile_breakpoint *ts_tile_breakpoint_numbered(int number) {
    ptrdiff_t index = index_of(number);
    return index < 0 ? NULL : table.items[index];
}

// Gives the debugger's breakpoints, and drops from the table those that the user has deleted.
static ts_error read_requests(ts_requests *requests) {
    bool exists[MAX_TILE_BREAKPOINTS] = {0};
    TS_TRY(ts_host->requests(requests));
    TS_EACH (request, *requests) {
        ptrdiff_t index = index_of(request->number);
        if (index >= 0)
            exists[index] = true;
    }
    size_t kept = 0;
    for (size_t index = 0; index < table.count; index++) {
        ts_tile_breakpoint *each = table.items[index];
        if (exists[index]) {
            table.items[kept++] = each;
        } else {
            each->next_deleted = table.deleted;
            table.deleted = each;
        }
    }
    table.count = kept;
    return NULL;
}

ts_tile_breakpoints ts_known_tile_breakpoints(void) {
    ts_tile_breakpoints list = {0};
    for (size_t index = 0; index < table.count; index++)
        *TS_PUSH(ts_scratch, list) = table.items[index];
    return list;
}

ts_error ts_list_tile_breakpoints(ts_tile_breakpoints *list) {
    *list = (ts_tile_breakpoints){0};
    if (table.count)
        TS_TRY(read_requests(&(ts_requests){0}));
    *list = ts_known_tile_breakpoints();
    return NULL;
}

// Where the debugger has put a tile breakpoint, and where it belongs.
typedef struct {
    ts_addresses given, right;
} placement;

static ts_error list_places(const ts_requests *requests, ts_breakpoint_places *all) {
    ts_breakpoints enabled;
    ts_map placements = {0}; // By number.
    *all = (ts_breakpoint_places){0};
    TS_TRY(ts_host->breakpoints(&enabled));
    TS_EACH (request, *requests)
        if (request->is_enabled && ts_tile_breakpoint_numbered(request->number))
            *ts_map_at(ts_scratch, &placements, &request->number, sizeof(int)) =
                TS_NEW(ts_scratch, placement, 1);
    TS_EACH (each, enabled) {
        if (ts_is_catch(ts_tile_breakpoint_numbered(each->number)))
            continue;
        placement *placed = *ts_map_at(ts_scratch, &placements, &each->number, sizeof(int));
        // Inferiors that run one program have the same addresses.
        if (placed && ts_addresses_have(&placed->given, each->address))
            continue;
        if (placed)
            *TS_PUSH(ts_scratch, placed->given) = each->address;
        *TS_PUSH(ts_scratch, *all) =
            (ts_breakpoint_place){each->number, each->address, each->condition};
    }
    TS_EACH (request, *requests) {
        placement *placed = *ts_map_at(ts_scratch, &placements, &request->number, sizeof(int));
        const ts_tile_breakpoint *ours = ts_tile_breakpoint_numbered(request->number);
        if (!placed || !ours)
            continue;
        placed->right = placed->given;
        TS_TRY(ts_correct_line_addresses(ours->named, &placed->right));
        TS_EACH (address, placed->right)
            if (!ts_addresses_have(&placed->given, *address))
                *TS_PUSH(ts_scratch, *all) =
                    (ts_breakpoint_place){request->number, *address, .needs_proxy = true};
    }
    TS_EACH (place, *all) {
        const placement *placed = *ts_map_at(ts_scratch, &placements, &place->number, sizeof(int));
        place->is_misplaced = placed && !ts_addresses_have(&placed->right, place->address);
    }
    return NULL;
}

ts_error ts_list_breakpoint_places(ts_breakpoint_places *all) {
    ts_requests requests;
    TS_TRY(ts_host->requests(&requests));
    return list_places(&requests, all);
}

static bool names_tiles(const ts_tile_breakpoint *breakpoint) {
    const ts_set *tiles = breakpoint ? &breakpoint->selector.tiles : NULL;
    return tiles && tiles->given && !tiles->all && !tiles->flagged && !tiles->frozen;
}

// What the breakpoints at one address have between them.
typedef struct {
    bool is_selective, is_trace;
} address_summary;

// A target asks its break filter about every address in turn, so the debugger is asked only once.
typedef struct {
    bool is_read;
    ts_map by_address;
} address_summaries;

TS_DEFINE_PART(address_summaries, summaries, &ts_this_stop()->owner)

static ts_error summarise_addresses(void) {
    ts_breakpoint_places all;
    TS_TRY(ts_list_breakpoint_places(&all));
    ts_arena *memory = &ts_this_stop()->owner.memory;
    ts_map by_address = {0};
    TS_EACH (place, all) {
        const ts_tile_breakpoint *ours = ts_tile_breakpoint_numbered(place->number);
        void **known = ts_map_at(memory, &by_address, &place->address, sizeof place->address);
        if (!*known)
            *known = ts_copy(memory, &(address_summary){true}, sizeof(address_summary));
        address_summary *summary = *known;
        summary->is_selective &= names_tiles(ours);
        summary->is_trace |= ours && ours->format && !place->needs_proxy;
    }
    *summaries() = (address_summaries){true, by_address};
    return NULL;
}

// When the debugger cannot say, no tile is let past the address.
static address_summary summary_at(uint64_t address) {
    if (!summaries()->is_read && summarise_addresses())
        return (address_summary){0};
    const address_summary *summary = *ts_map_at(&ts_this_stop()->owner.memory,
                                                &summaries()->by_address, &address, sizeof address);
    return summary ? *summary : (address_summary){0};
}

static bool is_selective(uint64_t address) {
    return summary_at(address).is_selective;
}

static bool is_trace(uint64_t address) {
    return summary_at(address).is_trace;
}

static bool wants_tile(const ts_launch *launch, uint64_t tile) {
    for (size_t index = 0; index < table.count; index++) {
        const ts_tile_breakpoint *each = table.items[index];
        if (!ts_is_catch(each) && names_tiles(each) &&
            ts_set_has(&each->selector.tiles, tile, launch->grid))
            return true;
    }
    return false;
}

// Where a warp stands once it has run the trap of a catch.
typedef struct {
    uint64_t address;
    const char *cubin; // Other code may be loaded at the same address later.
} catch_stop;

typedef TS_LIST(catch_stop) catch_stops;

TS_DEFINE_PART(catch_stops, expected_stops, &ts_this_session()->process)

static ts_error find_cubin(uint64_t address, const char **path) {
    const cuda_function *function;
    TS_TRY(cuda_find_function(address, &function));
    *path = function ? function->module->path : NULL;
    return NULL;
}

static ts_error add_expected_stops(ts_addresses *addresses) {
    TS_EACH (stop, *expected_stops()) {
        const char *cubin;
        TS_TRY(find_cubin(stop->address, &cubin));
        if (ts_equal(cubin, stop->cubin))
            *TS_PUSH(ts_scratch, *addresses) = stop->address;
    }
    return NULL;
}

// A proxy stands at each address that the debugger does not know of. With several breakpoints, one
// stands beside each, so that Tilescope hears of every stop: see commands/hits.c.
static ts_error choose_proxies(const ts_requests *requests, ts_paths *beside, ts_addresses *alone) {
    ts_breakpoint_places all = {0};
    ts_host_state state;
    size_t catches = 0;
    TS_EACH (request, *requests) {
        if (!request->is_enabled || request->number < 0)
            continue;
        if (ts_is_catch(ts_tile_breakpoint_numbered(request->number)))
            catches++;
        else
            *TS_PUSH(ts_scratch, *beside) = request->location;
    }
    bool is_emulated;
    TS_TRY(ts_uses_emulator(&is_emulated));
    if (beside->count + catches < 2 || is_emulated)
        beside->count = 0;
    TS_EACH (request, *requests) {
        const ts_tile_breakpoint *ours = ts_tile_breakpoint_numbered(request->number);
        // A disabled catch finds its bytes too, or it could not be enabled later.
        if (ours && ours->operand.at && !ts_counts_of(ours)->bytes)
            *TS_PUSH(ts_scratch, *beside) = ours->operand.at;
    }
    TS_TRY(ts_host->state(&state));
    if (state.has_devices && !state.is_dump)
        TS_TRY(list_places(requests, &all));
    TS_EACH (place, all)
        if (place->needs_proxy)
            *TS_PUSH(ts_scratch, *alone) = place->address;
    return NULL;
}

// A warp that has trapped needs its proxy to pass, even if its catch has been deleted since.
static ts_error set_proxies(const ts_requests *requests) {
    ts_paths beside = {0};
    ts_addresses alone = {0};
    if (table.count)
        TS_TRY(choose_proxies(requests, &beside, &alone));
    TS_TRY(add_expected_stops(&alone));
    return ts_host->set_proxies(&beside, &alone);
}

ts_error ts_expect_stop_at(const ts_addresses *addresses) {
    ts_arena *memory = &ts_this_session()->process.memory;
    ts_addresses expected = {0};
    ts_requests requests;
    TS_DEFER_CTRL_C;
    TS_TRY(add_expected_stops(&expected));
    size_t known = expected.count;
    TS_EACH (address, *addresses) {
        const char *cubin;
        if (ts_addresses_have(&expected, *address))
            continue;
        TS_TRY(find_cubin(*address, &cubin));
        *TS_PUSH(memory, *expected_stops()) = (catch_stop){*address, ts_keep(memory, cubin)};
        *TS_PUSH(ts_scratch, expected) = *address;
    }
    if (expected.count == known)
        return NULL;
    TS_TRY(ts_host->requests(&requests));
    return set_proxies(&requests);
}

ts_error ts_arm_breakpoints(void) {
    static const ts_break_filter break_filter = {is_selective, wants_tile, is_trace, ts_holds_stop};
    ts_requests requests = {0};
    TS_DEFER_CTRL_C; // A missing proxy is a missed stop.
    ts_error error = table.count ? read_requests(&requests) : NULL;
    summaries()->is_read = false;
    ts_set_break_filter(table.count ? &break_filter : NULL);
    return ts_explain(error ?: set_proxies(&requests),
                      "Tile breakpoints could not be brought up to date. ");
}

// A line that the debugger has no code for may still get some, unless it is past the file's end.
static ts_error check_line(ts_named_line named) {
    ts_strings lines = {0};
    if (!named.file)
        return NULL;
    if (named.line) {
        ts_error unreadable = ts_source_lines(named.file, &lines);
        if (unreadable || named.line <= lines.count)
            return ts_only_interruption(unreadable);
    }
    return ts_errorf("There is no line %u in %s. Choose one of its lines.", named.line, named.file);
}

static ts_error name_line(ts_tile_breakpoint *wanted) {
    ts_frames decoded = {0};
    wanted->named = ts_line_named_by(wanted->location);
    TS_TRY(check_line(wanted->named));
    if (!wanted->named.line || wanted->named.file)
        return NULL;
    ts_error error = ts_symbols->decode(wanted->location, &decoded);
    if (!error && decoded.count)
        wanted->named.file = decoded.items->file;
    return ts_only_interruption(error);
}

static void free_deleted(void) {
    while (table.deleted) {
        ts_arena memory = table.deleted->memory;
        table.deleted = table.deleted->next_deleted;
        ts_arena_clear(&memory);
    }
}

static void clear_arena(void *arena) {
    ts_arena_clear(arena);
}

static ts_tile_breakpoint *copy_of(const ts_tile_breakpoint *wanted, ts_arena *memory) {
    ts_tile_breakpoint *copy = ts_copy(memory, wanted, sizeof *wanted);
    const char **texts[] = {&copy->location,        &copy->arguments,
                            &copy->format,          &copy->path,
                            &copy->selector.where,  &copy->selector.function,
                            &copy->named.file,      &copy->selector.kernel_name,
                            &copy->saved_arguments, &copy->operand.text,
                            &copy->operand.type,    &copy->operand.at};
    for (size_t index = 0; index < TS_COUNT(texts); index++)
        *texts[index] = ts_keep(memory, *texts[index]);
    copy->selector.tiles = ts_set_keep(memory, &wanted->selector.tiles);
    copy->selector.threads = ts_set_keep(memory, &wanted->selector.threads);
    copy->selector.launches = ts_set_keep(memory, &wanted->selector.launches);
    copy->bytes = wanted->bytes ? ts_keep_catch_bytes(memory, wanted->bytes) : NULL;
    copy->expressions.count = 0;
    TS_EACH (expression, wanted->expressions)
        *TS_PUSH(memory, copy->expressions) = ts_keep(memory, *expression);
    return copy;
}

static void insert(ts_tile_breakpoint *added) {
    size_t index = table.count++;
    for (; index && table.items[index - 1]->number > added->number; index--)
        table.items[index] = table.items[index - 1];
    table.items[index] = added;
}

ts_error ts_add_tile_breakpoint(ts_tile_breakpoint *wanted, bool *is_pending) {
    TS_TRY(name_line(wanted));
    if (table.count)
        TS_TRY(read_requests(&(ts_requests){0}));
    if (!ts_is_nested())
        free_deleted();
    if (table.count == MAX_TILE_BREAKPOINTS)
        return ts_errorf("There are already %d tile breakpoints, traces and catches. Delete one.",
                         MAX_TILE_BREAKPOINTS);
    // The copy comes first, so that running out of memory leaves no breakpoint without its filter.
    ts_arena memory = {0};
    TS_ON_EXIT(clear_arena, &memory);
    ts_tile_breakpoint *added = copy_of(wanted, &memory);
    ts_host_state state;
    TS_TRY(ts_host->state(&state));
    const ts_catch_bytes *bytes = NULL;
    if (wanted->bytes && state.has_program)
        bytes = ts_keep_catch_bytes(&ts_this_session()->process.memory, wanted->bytes);
    TS_DEFER_CTRL_C;
    TS_TRY(ts_host->add_breakpoint(wanted->location, &wanted->number, is_pending));
    added->number = wanted->number;
    added->memory = memory;
    memory = (ts_arena){0};
    insert(added);
    *ts_counts_of(added) = (ts_breakpoint_counts){.bytes = bytes};
    return ts_arm_breakpoints();
}
