// The emulated device at one stop. A tile's threads are read when the tile is first asked for.
#pragma once

#include "base/memory.h"
#include "targets/emulator/link.h"

typedef struct {
    ts_launch launch;
    ts_emulated_launch raw;
} emu_launch;

typedef struct {
    ts_tile tile;
    ts_resident raw;
    ts_resident *address;
    const ts_fiber *fibers; // NULL until the threads are read.
} emu_tile;

static inline const emu_tile *emu_tile_of(const ts_tile *tile) {
    return (const emu_tile *)tile;
}

static inline const ts_emulated_launch *emu_raw_launch(const ts_tile *tile) {
    return &((const emu_launch *)tile->launch)->raw;
}

typedef TS_LIST(emu_tile) emu_tile_list;

ts_error emu_begin_snapshot(void);
// In order, without their threads.
emu_tile_list emu_residents(void);
// The tile and thread of a fiber's address. NULL if it is not a live thread.
ts_error emu_thread_at(const ts_fiber *address, const ts_tile **tile, uint32_t *thread);
ts_error emu_tile_at(const ts_resident *address, const ts_tile **tile);

ts_error emu_tiles(ts_tiles *tiles);
ts_error emu_find_tile(ts_launch_id launch, uint64_t index, const ts_tile **tile);
ts_error emu_thread_in(ts_slot slot, const ts_tile **tile, uint32_t *thread);
ts_error emu_call_stack(const ts_tile *tile, uint32_t thread, ts_call_stack *stack);
