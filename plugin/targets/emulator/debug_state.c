#include "targets/emulator/debug_state.h"

#include "targets/emulator/catches.h"
#include "targets/emulator/code.h"
#include "targets/emulator/frozen.h"
#include "targets/emulator/races.h"
#include "targets/emulator/wanted.h"
#include "tilescope/session.h"

static ts_armed_safepoint *armed_at(uint64_t address) {
    for (uint32_t index = 0; index < emu_state.armed_count; index++)
        if (emu_state.armed[index].address == address)
            return &emu_state.armed[index];
    if (emu_state.armed_count == TS_MAX_ARMED) // Each thread runs into the rest by itself.
        return NULL;
    ts_armed_safepoint *added = &emu_state.armed[emu_state.armed_count++];
    *added = (ts_armed_safepoint){address, .is_selective = true};
    return added;
}

// NULL for an ordinary breakpoint.
static const ts_gate_request *request_numbered(const ts_gate_requests *requests, int number) {
    TS_EACH (request, *requests)
        if (request->number == number)
            return request;
    return NULL;
}

static ts_error list_breakpoints(const ts_gate_requests *requests) {
    ts_breakpoints breakpoints;
    TS_TRY(ts_host->breakpoints(&breakpoints));
    emu_state.armed_count = 0;
    emu_state.watches_all = false;
    emu_state.windows_matter = emu_frozen_set();
    TS_EACH (each, breakpoints) {
        bool is_safepoint;
        TS_TRY(emu_is_safepoint(each->address, &is_safepoint));
        ts_armed_safepoint *armed = is_safepoint ? armed_at(each->address) : NULL;
        if (!armed)
            continue;
        const ts_gate_request *request = request_numbered(requests, each->number);
        armed->is_selective &= request && emu_is_selective(request);
        armed->is_trace |= request && request->kind == TS_GATE_TRACE;
        armed->needs_each_thread |= each->condition != NULL;
    }
    for (uint32_t index = 0; index < emu_state.armed_count; index++) {
        emu_state.watches_all |= !emu_state.armed[index].is_selective;
        emu_state.windows_matter |= emu_state.armed[index].is_selective;
    }
    bool has_selective_catch;
    TS_TRY(emu_write_catches(requests, &has_selective_catch));
    emu_state.windows_matter |= has_selective_catch;
    emu_choose_launches(requests, emu_frozen_set());
    return emu_write(emu_address->armed, emu_state.armed,
                     emu_state.armed_count * sizeof *emu_state.armed);
}

// Covers the tiles that will begin next, so that the runtime need not ask about each.
static ts_error write_window(const ts_gate_requests *requests, ts_emulated_launch *address,
                             ts_set *wanted) {
    ts_emulated_launch raw = {0};
    TS_TRY(emu_read(address, &raw, offsetof(ts_emulated_launch, shared)));
    if (!raw.number)
        return NULL;
    TS_TRY(emu_wanted_tiles(requests, &raw, wanted));
    ts_launch launch = {{0, raw.number}, raw.grid, raw.block, 1};
    raw.window = raw.begun;
    for (uint64_t bit = 0; bit < TS_WINDOW_TILES && raw.window + bit < ts_volume(raw.grid); bit++) {
        ts_mask frozen = emu_frozen_in(&launch, raw.window + bit);
        raw.frozen[bit / 8] |= !ts_mask_empty(&frozen) << bit % 8;
        raw.wanted[bit / 8] |= ts_set_has(wanted, raw.window + bit, raw.grid) << bit % 8;
    }
    return emu_write(&address->window, &raw.window,
                     sizeof raw - offsetof(ts_emulated_launch, window));
}

static ts_error write_tile_state(const emu_tile *tile, const ts_set *wanted_tiles) {
    ts_mask frozen = emu_frozen_in(tile->tile.launch, tile->tile.index);
    bool wanted = ts_set_has(wanted_tiles, tile->tile.index, tile->tile.launch->grid);
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++)
        if (frozen.warp[warp] != tile->raw.frozen.warp[warp]) {
            TS_TRY(emu_write(&tile->address->frozen, &frozen, sizeof frozen));
            break;
        }
    return wanted == tile->raw.is_wanted
               ? NULL
               : emu_write(&tile->address->is_wanted, &wanted, sizeof wanted);
}

ts_error emu_write_debug_state(void) {
    ts_gate_requests requests;
    ts_set wanted[TS_MAX_LAUNCHES] = {0};
    if (emu_state.is_exiting)
        TS_TRY(emu_read_launch_counts());
    TS_TRY(ts_gates->requests(&requests));
    TS_TRY(list_breakpoints(&requests));
    emu_state.is_debugged = true;
    TS_TRY(emu_write(&emu_address->is_debugged, &emu_state.is_debugged,
                     offsetof(ts_emulator, armed) - offsetof(ts_emulator, is_debugged)));
    TS_TRY(emu_begin_snapshot());
    emu_tile_list tiles = emu_residents();
    for (size_t index = 0; emu_state.windows_matter && index < TS_MAX_LAUNCHES; index++)
        TS_TRY(write_window(&requests, &emu_address->launches[index], &wanted[index]));
    TS_EACH (tile, tiles)
        TS_TRY(write_tile_state(tile, &wanted[tile->raw.launch - emu_address->launches]));
    return emu_sync_race_detector();
}

ts_error emu_hits(ts_hits *hits, bool *are_new) {
    ts_hit hit = {.threads = emu_state.hit_threads};
    *hits = (ts_hits){0};
    if (!(*are_new = !emu_state.is_examined))
        return NULL;
    // The runtime clears the mark at the next safepoint.
    TS_TRY(EMU_SET(is_examined, true));
    TS_TRY(EMU_SET(attention, true));
    TS_TRY(emu_tile_at(emu_state.hit_tile, &hit.tile));
    // Without a record, a thread has run into a breakpoint between two safepoints.
    if (!hit.tile) {
        uint32_t thread;
        TS_TRY(emu_thread_at(emu_state.current, &hit.tile, &thread));
        if (!hit.tile || !emu_tile_of(hit.tile)->fibers[thread].is_between_safepoints)
            return NULL;
        hit.threads = (ts_mask){0};
        ts_mask_add(&hit.threads, thread);
    }
    *TS_PUSH(ts_scratch, *hits) = hit;
    return NULL;
}
