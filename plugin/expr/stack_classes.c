#include "expr/stack_classes.h"

#include <string.h>

static struct {
    ts_map by_stack;
    // Reading a call stack is a driver call for each thread, so the last tile's are kept.
    const ts_tile *tile;
    ts_site *of_thread[TS_TILE_THREADS];
} sites;

void ts_forget_sites(void) {
    sites.by_stack = (ts_map){0};
    sites.tile = NULL;
}

static ts_error site_of(const ts_tile *tile, uint32_t thread, ts_site **found) {
    ts_call_stack stack;
    TS_TRY(ts_target->call_stack(tile, thread, &stack));
    uint64_t key[1 + TS_MAX_CALL_DEPTH];
    size_t size = stack.count * sizeof *stack.pc;
    key[0] = (uintptr_t)tile->launch;
    memcpy(key + 1, stack.pc, size);
    ts_site **site = (ts_site **)ts_map_at(ts_scratch, &sites.by_stack, key, sizeof *key + size);
    if (!*site) {
        *site = TS_NEW(ts_scratch, ts_site, 1);
        **site = (ts_site){.tile = tile,
                           .thread = thread,
                           .depth = stack.count - 1,
                           .pcs = ts_copy(ts_scratch, stack.pc, size)};
    }
    *found = *site;
    return NULL;
}

static ts_crowd *crowd_at(ts_arena *arena, ts_crowds *crowds, ts_site *site) {
    TS_EACH (crowd, *crowds)
        if (crowd->site == site)
            return crowd;
    ts_crowd *crowd = TS_PUSH(arena, *crowds);
    crowd->site = site;
    return crowd;
}

ts_error ts_find_crowds(ts_arena *arena, const ts_tile *tile, const ts_mask *threads,
                        ts_crowds *crowds) {
    if (sites.tile != tile)
        memset((void *)sites.of_thread, 0, sizeof sites.of_thread);
    sites.tile = tile;
    *crowds = (ts_crowds){0};
    ts_crowd *last = NULL;
    TS_EACH_THREAD (thread, threads) {
        ts_site **site = &sites.of_thread[thread];
        if (last && !last->site->depth && last->site->pcs[0] == ts_thread_pc(tile, thread))
            *site = last->site;
        else if (!*site)
            TS_TRY(site_of(tile, thread, site));
        if (!last || last->site != *site)
            last = crowd_at(arena, crowds, *site);
        ts_mask_add(&last->threads, thread);
    }
    return NULL;
}

ts_error ts_site_frames(ts_site *site, ts_frames *frames) {
    if (!site->frames.count)
        TS_TRY(ts_host->frames(ts_thread_slot(site->tile, site->thread), &site->frames));
    // Below an emulated kernel lies a frame of the runtime's.
    while (site->frames.count > 1 && !site->frames.items[site->frames.count - 1].line &&
           site->frames.items[site->frames.count - 1].depth > site->depth)
        site->frames.count--;
    *frames = site->frames;
    return frames->count ? NULL : "The debugger shows no frame for a GPU thread.";
}
