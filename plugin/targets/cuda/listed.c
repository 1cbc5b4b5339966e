#include "targets/cuda/listed.h"

#include "base/map.h"
#include "base/text.h"
#include "targets/cuda/snapshot.h"
#include "tilescope/session.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    ts_arena *memory;
    bool is_read;
    ts_map by_name;
    ts_tiles tiles;
} tile_listing;

TS_DEFINE_PART(tile_listing, listing, &ts_this_stop()->owner)

#define DIM3 " (%u,%u,%u)"
#define DIM3_PARTS(value) &(value).x, &(value).y, &(value).z

static ts_error lines_of(const char *command, ts_strings *lines) {
    const char *text;
    TS_TRY(ts_host->execute(command, &text));
    ts_strings all = ts_lines(text);
    TS_EACH (line, all) {
        const char *unmarked = *line + (**line == '*');
        *TS_PUSH(ts_scratch, *lines) = ts_trim(unmarked, strlen(unmarked));
    }
    return NULL;
}

// NOLINTBEGIN(cert-err34-c): the numbers are cuda-gdb's own, and a line that differs is skipped.
static void add_thread(const ts_launch *launch, const char *line) {
    ts_dim3 block, position;
    ts_slot slot;
    uint64_t pc;
    if (sscanf(line, DIM3 DIM3 " %lx %u %u %u %u", DIM3_PARTS(block), DIM3_PARTS(position), &pc,
               &slot.device, &slot.sm, &slot.warp, &slot.lane) != 11)
        return;
    uint64_t name[] = {(uintptr_t)launch, ts_linear(block, launch->grid)};
    uint32_t thread = ts_linear(position, launch->block) % TS_TILE_THREADS;
    ts_tile **tile =
        (ts_tile **)ts_map_at(listing()->memory, &listing()->by_name, name, sizeof name);
    if (!*tile) {
        *tile = TS_NEW(listing()->memory, ts_tile, 1);
        **tile = (ts_tile){.launch = launch, .index = name[1], .sm = slot.sm};
        *TS_PUSH(listing()->memory, listing()->tiles) = *tile;
    }
    ts_warp **warp = &(*tile)->warps[thread / TS_LANES];
    if (!*warp)
        *warp = TS_NEW(listing()->memory, ts_warp, 1);
    (*warp)->slot = slot.warp;
    (*warp)->pc[thread % TS_LANES] = pc;
    ts_mask_add(&(*tile)->live, thread);
}

// Before 13.1, cuda-gdb has no filter for all kernels.
static ts_error read_threads(uint32_t kernel, const ts_launch *launch) {
    ts_strings lines = {0};
    TS_TRY(lines_of(ts_format("with cuda coalescing off -- info cuda threads kernel %u", kernel),
                    &lines));
    TS_EACH (line, lines)
        add_thread(launch, *line);
    return NULL;
}

static ts_error read_launches(void) {
    ts_strings lines = {0};
    TS_TRY(lines_of("info cuda kernels", &lines));
    TS_EACH (line, lines) {
        uint32_t number;
        ts_launch launch = {.cluster_tiles = 1};
        if (sscanf(*line, "%u %*s %u %lu %*s %*s" DIM3 DIM3, &number, &launch.id.device,
                   &launch.id.grid, DIM3_PARTS(launch.grid), DIM3_PARTS(launch.block)) == 9)
            TS_TRY(read_threads(number, ts_copy(listing()->memory, &launch, sizeof launch)));
    }
    return NULL;
}

static ts_error read_active_lanes(ts_tile *tile) {
    ts_strings lines = {0};
    TS_TRY(lines_of(ts_format("info cuda warps device %u sm %u", tile->launch->id.device, tile->sm),
                    &lines));
    TS_EACH (line, lines) {
        uint32_t slot, active;
        if (sscanf(*line, "%u %x", &slot, &active) != 2)
            continue;
        for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++)
            if (tile->warps[warp] && tile->warps[warp]->slot == slot)
                tile->active.warp[warp] = active & tile->live.warp[warp];
    }
    return NULL;
}
// NOLINTEND(cert-err34-c)

static ts_error all_tiles(ts_tiles *tiles) {
    if (!listing()->is_read) {
        *listing() = (tile_listing){.memory = &ts_this_stop()->owner.memory};
        TS_TRY(read_launches());
        TS_EACH (tile, listing()->tiles)
            TS_TRY(read_active_lanes((ts_tile *)*tile));
        cuda_sort_tiles(&listing()->tiles);
        listing()->is_read = true;
    }
    *tiles = listing()->tiles;
    return NULL;
}

static ts_error find_tile(ts_launch_id launch, uint64_t index, const ts_tile **found) {
    ts_tiles tiles = {0};
    *found = NULL;
    TS_TRY(all_tiles(&tiles));
    TS_EACH (tile, tiles)
        if (ts_same_launch((*tile)->launch->id, launch) && (*tile)->index == index)
            *found = *tile;
    return NULL;
}

static ts_error thread_in(ts_slot slot, const ts_tile **found, uint32_t *thread) {
    ts_tiles tiles = {0};
    *found = NULL;
    TS_TRY(all_tiles(&tiles));
    TS_EACH (tile, tiles)
        if (!*found && ts_tile_holds(*tile, slot, thread))
            *found = *tile;
    return NULL;
}

static ts_error call_stack(const ts_tile *tile, uint32_t thread, ts_call_stack *stack) {
    ts_frames frames;
    TS_TRY(ts_symbols->frames(ts_thread_slot(tile, thread), &frames));
    stack->pc[0] = ts_thread_pc(tile, thread);
    stack->count = 1;
    TS_EACH (frame, frames)
        if (frame->depth == stack->count && stack->count < TS_MAX_CALL_DEPTH)
            stack->pc[stack->count++] = frame->pc;
    return NULL;
}

void cuda_open_listed(ts_target_ops *target) {
    *target = (ts_target_ops){.tiles = all_tiles,
                              .find_tile = find_tile,
                              .thread_in = thread_in,
                              .call_stack = call_stack};
}
