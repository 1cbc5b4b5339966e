#include "targets/emulator/snapshot.h"

#include "targets/emulator/code.h"
#include "targets/emulator/current_fiber.h"
#include "tilescope/session.h"

#include <stdlib.h>

enum { MOST_SLOTS = 1 << 12 };

typedef struct {
    emu_launch *launches[TS_MAX_LAUNCHES];
    emu_tile_list tiles;
} snapshot;

TS_DEFINE_PART(snapshot, this_snapshot, &ts_this_stop()->owner)

static ts_arena *snapshot_memory(void) {
    return &ts_this_stop()->owner.memory;
}

static ts_error damaged(void) {
    return ts_errorf("The program has overwritten the emulator's own memory. Look for a stray "
                     "write in host code.");
}

static ts_error read_launch(const ts_emulated_launch *address, const ts_launch **launch) {
    size_t index = address - emu_address->launches;
    if (index >= TS_MAX_LAUNCHES)
        return damaged();
    if (!this_snapshot()->launches[index]) {
        emu_launch *read = TS_NEW(snapshot_memory(), emu_launch, 1);
        const ts_emulated_launch *raw = &read->raw;
        TS_TRY(emu_read(address, &read->raw, offsetof(ts_emulated_launch, window)));
        if (!ts_volume(raw->grid) || ts_volume(raw->block) - 1 >= TS_TILE_THREADS ||
            raw->shared_count > TS_MAX_SHARED_VARIABLES)
            return damaged();
        read->launch = (ts_launch){{0, raw->number}, raw->grid, raw->block, 1, .begun = raw->begun};
        ts_error error = emu_function_at(raw->first_safepoint, &read->launch.entry, &(uint64_t){0},
                                         &(uint32_t){0});
        TS_TRY(ts_except(error, TS_ERROR_NOT_FOUND));
        this_snapshot()->launches[index] = read;
    }
    *launch = &this_snapshot()->launches[index]->launch;
    return NULL;
}

static int by_name(const void *a, const void *b) {
    return ts_tile_order(a, b);
}

ts_error emu_begin_snapshot(void) {
    *this_snapshot() = (snapshot){0};
    if (emu_state.slots > MOST_SLOTS)
        return damaged();
    ts_resident *all = TS_NEW(ts_scratch, ts_resident, emu_state.slots);
    if (emu_state.slots)
        TS_TRY(emu_read(emu_state.residents, all, emu_state.slots * sizeof *all));
    for (uint32_t slot = 0; slot < emu_state.slots; slot++) {
        if (!all[slot].launch)
            continue;
        emu_tile tile = {{.index = all[slot].index, .sm = slot, .live = all[slot].live},
                         all[slot],
                         &emu_state.residents[slot]};
        TS_TRY(read_launch(tile.raw.launch, &tile.tile.launch));
        ts_mask whole = ts_mask_first(tile.raw.size = ts_volume(tile.tile.launch->block));
        tile.tile.live = ts_mask_and(&tile.tile.live, &whole);
        *TS_PUSH(snapshot_memory(), this_snapshot()->tiles) = tile;
    }
    TS_SORT(this_snapshot()->tiles, by_name);
    return NULL;
}

emu_tile_list emu_residents(void) {
    return this_snapshot()->tiles;
}

static ts_error walk_frames(const ts_fiber *fiber, ts_call_stack *stack) {
    uint64_t frame[2] = {fiber->context.general[TS_RBP]}; // The caller's frame, and its PC.
    stack->pc[0] = fiber->context.general[TS_RIP];
    stack->count = 1;
    while (stack->count < TS_MAX_CALL_DEPTH && frame[0] < fiber->kernel_frame &&
           frame[0] >= fiber->context.general[TS_RSP]) {
        ts_error error = emu_read(EMU_POINTER(frame[0]), frame, sizeof frame);
        if (error) // Between safepoints, the frame pointer may hold anything.
            return fiber->is_between_safepoints ? ts_except(error, TS_ERROR_UNREADABLE) : error;
        stack->pc[stack->count++] = frame[1];
    }
    return NULL;
}

// The lanes that the runtime would run next. Those of a warp that only waits count too.
static ts_error find_active_lanes(emu_tile *tile, const ts_fiber *fibers, uint32_t warp) {
    uint32_t live = tile->tile.live.warp[warp], leading = 0;
    ts_call_stack stacks[2], *best = stacks, *next = stacks + 1;
    TS_EACH_BIT (lane, live & ~tile->raw.blocked.warp[warp] ?: live) {
        TS_TRY(walk_frames(&fibers[warp * TS_LANES + lane], next));
        int side = !leading ? -1
                            : ts_position_order((ts_position){next->count, next->pc},
                                                (ts_position){best->count, best->pc});
        if (side < 0) {
            ts_call_stack *earlier = best;
            best = next;
            next = earlier;
            leading = 0;
        }
        leading |= (uint32_t)(side <= 0) << lane;
    }
    tile->tile.active.warp[warp] = leading;
    return NULL;
}

static ts_error read_threads(emu_tile *tile, const ts_tile **result) {
    *result = &tile->tile;
    if (tile->fibers)
        return NULL;
    ts_fiber *fibers = TS_NEW(snapshot_memory(), ts_fiber, tile->raw.size);
    TS_TRY(emu_read(tile->raw.fibers, fibers, tile->raw.size * sizeof *fibers));
    size_t current = ((uintptr_t)emu_state.current - (uintptr_t)tile->raw.fibers) / sizeof *fibers;
    if (current < tile->raw.size)
        TS_TRY(emu_read_fiber(emu_state.current, &fibers[current]));
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++) {
        if (!tile->tile.live.warp[warp])
            continue;
        ts_warp *lanes = tile->tile.warps[warp] = TS_NEW(snapshot_memory(), ts_warp, 1);
        lanes->slot = warp;
        TS_EACH_BIT (lane, tile->tile.live.warp[warp])
            lanes->pc[lane] = fibers[warp * TS_LANES + lane].context.general[TS_RIP];
        TS_TRY(find_active_lanes(tile, fibers, warp));
    }
    tile->fibers = fibers;
    return NULL;
}

ts_error emu_tiles(ts_tiles *tiles) {
    *tiles = (ts_tiles){0};
    TS_EACH (tile, this_snapshot()->tiles)
        TS_TRY(read_threads(tile, TS_PUSH(ts_scratch, *tiles)));
    return NULL;
}

ts_error emu_find_tile(ts_launch_id launch, uint64_t index, const ts_tile **found) {
    *found = NULL;
    TS_EACH (tile, this_snapshot()->tiles)
        if (ts_same_launch(tile->tile.launch->id, launch) && tile->tile.index == index)
            return read_threads(tile, found);
    return NULL;
}

ts_error emu_tile_at(const ts_resident *address, const ts_tile **found) {
    *found = NULL;
    TS_EACH (tile, this_snapshot()->tiles)
        if (tile->address == address)
            return read_threads(tile, found);
    return NULL;
}

ts_error emu_thread_in(ts_slot slot, const ts_tile **tile, uint32_t *thread) {
    TS_TRY(emu_tile_at(&emu_state.residents[slot.sm], tile));
    *thread = slot.warp * TS_LANES + slot.lane;
    if (*tile && !ts_mask_has(&(*tile)->live, *thread))
        *tile = NULL;
    return NULL;
}

ts_error emu_thread_at(const ts_fiber *address, const ts_tile **found, uint32_t *thread) {
    *found = NULL;
    TS_EACH (tile, this_snapshot()->tiles) {
        size_t index = ((uintptr_t)address - (uintptr_t)tile->raw.fibers) / sizeof *address;
        if (index < tile->raw.size && ts_mask_has(&tile->tile.live, *thread = index))
            return read_threads(tile, found);
    }
    return NULL;
}

ts_error emu_call_stack(const ts_tile *tile, uint32_t thread, ts_call_stack *stack) {
    const ts_fiber *fiber = &emu_tile_of(tile)->fibers[thread];
    TS_TRY(walk_frames(fiber, stack));
    if (!fiber->is_between_safepoints)
        return NULL;
    // The thread may be in a prologue, or in a library that keeps no frame pointer.
    ts_frames frames;
    TS_TRY(ts_symbols->frames(ts_thread_slot(tile, thread), &frames));
    stack->count = 1;
    TS_EACH (frame, frames) {
        if (!frame->depth || frame->depth >= TS_MAX_CALL_DEPTH)
            continue;
        stack->pc[frame->depth] = frame->pc;
        bool is_device_code;
        TS_TRY(emu_is_device_code(frame->pc, &is_device_code));
        if (is_device_code)
            stack->count = frame->depth + 1;
    }
    return NULL;
}
