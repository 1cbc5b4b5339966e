#include "engine/requests.h"

#include "engine/launches.h"
#include "modules/modules.h"
#include "symbols/linespec.h"
#include "tilescope/session.h"

static void name_place(const ts_tile_breakpoint *breakpoint, ts_gate_request *request) {
    ts_linespec linespec;
    request->file = breakpoint->named.file;
    request->line = breakpoint->named.line;
    if (request->line || ts_parse_linespec(breakpoint->location, &linespec))
        return;
    if (linespec.kind == TS_AT_FUNCTION) {
        request->file = linespec.file;
        request->function = linespec.text;
    }
}

// When the program has ended and a launch was never reached, its code can no longer be asked about.
static ts_error note_function(ts_breakpoint_counts *counts, uint64_t address) {
    const cuda_function *on_gpu;
    bool is_emulated;
    ts_frames frames = {0};
    TS_TRY(cuda_find_function(address, &on_gpu));
    TS_TRY(ts_uses_emulator(&is_emulated));
    if (on_gpu || is_emulated)
        TS_TRY(ts_symbols->describe(address, &frames));
    const char *function = frames.count ? frames.items[frames.count - 1].function : NULL;
    TS_EACH (known, counts->functions)
        if (ts_equal(*known, function))
            return NULL;
    ts_arena *memory = &ts_this_session()->process.memory;
    if (function)
        *TS_PUSH(memory, counts->functions) = ts_keep(memory, function);
    return NULL;
}

TS_DEFINE_PART(ts_map, noted_places, &ts_this_session()->code)

static ts_error add_address(const ts_tile_breakpoint *breakpoint, uint64_t address,
                            ts_gate_request *request) {
    *TS_PUSH(ts_scratch, request->addresses) = address;
    if (!request->launches.given)
        return NULL;
    uint64_t key[] = {breakpoint->number, address};
    ts_arena *memory = &ts_this_session()->code.memory;
    if (*ts_map_at(memory, noted_places(), key, sizeof key))
        return NULL;
    TS_TRY(ts_only_interruption(note_function(ts_counts_of(breakpoint), address)));
    *ts_map_at(memory, noted_places(), key, sizeof key) = memory;
    return NULL;
}

static ts_error add_bytes(const ts_tile_breakpoint *breakpoint, ts_gate_request *request) {
    ts_catch_bytes bytes;
    TS_TRY(ts_bytes_of(breakpoint, &bytes));
    request->space = bytes.space;
    request->address = bytes.address;
    request->size = bytes.size;
    request->value_size = ts_element_at(&bytes, 0).type->size;
    request->kernel = bytes.kernel ?: request->kernel;
    ts_counts_of(breakpoint)->has_had_address |= bytes.size != 0;
    return NULL;
}

static ts_error make_request(const ts_tile_breakpoint *breakpoint,
                             const ts_breakpoint_places *places, ts_gate_request *request) {
    const ts_selector *selector = &breakpoint->selector;
    *request = (ts_gate_request){
        .number = breakpoint->number,
        .kind = breakpoint->kind,
        .tiles = selector->tiles,
        .threads = selector->threads,
        .launches = ts_names_launches(&selector->launches) ? selector->launches : (ts_set){0},
        .has_condition = selector->where,
        .has_code = selector->where || breakpoint->format,
        .kernel = selector->kernel_name};
    if (ts_is_catch(breakpoint))
        return ts_is_access_catch(breakpoint) ? add_bytes(breakpoint, request) : NULL;
    name_place(breakpoint, request);
    TS_EACH (place, *places)
        if (place->number == breakpoint->number && !place->is_misplaced)
            TS_TRY(add_address(breakpoint, place->address, request));
    return NULL;
}

// One that has just been deleted is listed as disabled, so that its last records can be read.
ts_error ts_list_gate_requests(ts_gate_requests *requests) {
    ts_tile_breakpoints all = ts_known_tile_breakpoints();
    ts_requests debuggers;
    ts_breakpoint_places places;
    *requests = (ts_gate_requests){0};
    if (!all.count)
        return NULL;
    TS_TRY(ts_host->requests(&debuggers));
    TS_TRY(ts_list_breakpoint_places(&places));
    TS_EACH (breakpoint, all) {
        ts_gate_request *request = TS_PUSH(ts_scratch, *requests);
        TS_TRY(make_request(*breakpoint, &places, request));
        TS_EACH (each, debuggers)
            request->is_enabled |= each->number == request->number && each->is_enabled;
    }
    return NULL;
}

ts_error ts_gate_request_of(int number, ts_gate_request *request) {
    ts_gate_requests all;
    *request = (ts_gate_request){0};
    TS_TRY(ts_list_gate_requests(&all));
    TS_EACH (each, all)
        if (each->number == number)
            *request = *each;
    return NULL;
}
