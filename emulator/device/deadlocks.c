// Where the threads of a hung launch stand, for a program that has no debugger to triage it.
#include "emulator/checks/record.h"
#include "emulator/device/device.h"

#include <stdio.h>

enum { MOST_TILES = 4 };

static uint64_t place_of(const ts_fiber *fiber) {
    if (!fiber->blockage && fiber->poll)
        return fiber->poll_safepoint;
    return fiber->is_between_safepoints
               ? 0
               : tsrt_users_safepoint(fiber, tsrt_pc(fiber), fiber->context.general[TS_RBP]);
}

// Threads in a loop stand at any of its lines.
static bool are_alike(const ts_fiber *a, const ts_fiber *b) {
    return a->blockage == b->blockage &&
           (place_of(a) == place_of(b) || (!a->blockage && !a->poll && !b->poll));
}

static void print_access(const ts_resident *tile, const ts_fiber *fiber, bool is_stuck) {
    if (fiber->blockage == TS_AT_BARRIER && fiber->barrier >= TS_BARRIERS)
        tsrt_say("wait for the rest of their warpgroup");
    else if (fiber->blockage == TS_AT_BARRIER)
        tsrt_say("wait at barrier %u, which expects %u and has %u", fiber->barrier,
                 fiber->expected ?: tile->live_count,
                 tile->arrived[fiber->barrier] + tile->passed[fiber->barrier]);
    else if (fiber->blockage == TS_AT_WARP_SYNC)
        tsrt_say("wait for lanes 0x%08x of their warp", fiber->expected);
    else if (fiber->blockage == TS_AT_CLUSTER_BARRIER)
        tsrt_say("wait at the cluster's barrier");
    else if (!is_stuck)
        tsrt_say("are running");
    else
        tsrt_say("%s", fiber->poll ? "poll memory that no thread changes"
                                   : "are in a loop that changes nothing");
}

static void print_tile(const ts_resident *tile, bool is_stuck) {
    for (ts_mask rest = tile->live; !ts_mask_empty(&rest);) {
        const ts_fiber *first = &tile->fibers[ts_mask_from(&rest, 0)];
        uint32_t count = 0, line;
        TS_EACH_THREAD (thread, &rest)
            if (are_alike(first, &tile->fibers[thread])) {
                ts_mask_remove(&rest, thread);
                count++;
            }
        const char *file = tsrt_place(place_of(first), &line);
        tsrt_say("  Tile %lu: at %s:%u, %u of %u threads (the first is %u) ", tile->index, file,
                 line, count, tile->size, first->thread);
        print_access(tile, first, is_stuck);
        tsrt_say(".\n");
    }
}

// Its place is that of the first thread. Any launch will do for NULL.
static void record_hang(ts_emulated_event event, const ts_emulated_launch *launch) {
    const ts_fiber *first = NULL;
    TSRT_EACH_TILE (tile)
        if (!first && (!launch || tile->launch == launch) && !ts_mask_empty(&tile->live))
            first = &tile->fibers[ts_mask_from(&tile->live, 0)];
    if (first && !first->is_between_safepoints)
        tsrt_record_failure(event, first, tsrt_pc(first), first->context.general[TS_RBP]);
    else
        tsrt_record_failure(event, first, 0, 0);
}

void tsrt_print_running_tiles(const ts_emulated_launch *launch) {
    uint32_t shown = 0;
    TSRT_EACH_TILE (tile)
        if (tile->launch == launch && shown++ < MOST_TILES)
            print_tile(tile, false);
    record_hang(TS_EVENT_OVERDUE, launch);
}

void tsrt_print_deadlock(void) {
    uint32_t shown = 0;
    fflush(stdout);
    tsrt_say("tilescope: Deadlock. The host waits for the device, where no thread can go on.\n");
    TSRT_EACH_TILE (tile)
        if (shown++ < MOST_TILES)
            print_tile(tile, true);
    if (shown > MOST_TILES)
        tsrt_say("  %u more tiles are stuck.\n", shown - MOST_TILES);
    for (size_t index = 0; index < TS_MAX_LAUNCHES; index++) {
        const ts_emulated_launch *launch = &tilescope_emulator.launches[index];
        if (launch->number && launch->begun < ts_volume(launch->grid))
            tsrt_say("  %lu of a launch's %lu tiles cannot begin until others exit. TILESCOPE_SMS "
                     "makes room for more.\n",
                     ts_volume(launch->grid) - launch->begun, ts_volume(launch->grid));
    }
    record_hang(TS_EVENT_DEADLOCK, NULL);
    fputs("Run the program in a debugger with Tilescope to stop here.\n", stderr);
}
