#include "engine/tiles.h"

#include "base/map.h"
#include "tilescope/session.h"

typedef struct {
    ts_marks frozen, flagged;
    ts_map begun; // By launch: one more than the highest index of a tile that has been seen.
} process_tiles;

TS_DEFINE_PART(process_tiles, this_process, &ts_this_session()->process)
// The end of a process is a motion too, so the count outlasts it.
TS_DEFINE_PART(uint64_t, motions, &ts_this_session()->user)

static ts_marks *with_memory(ts_marks *marks) {
    if (!marks->memory)
        marks->memory = ts_arena_child(&ts_this_session()->process.memory);
    return marks;
}

ts_marks *ts_frozen(void) {
    return with_memory(&this_process()->frozen);
}

ts_marks *ts_flagged(void) {
    return with_memory(&this_process()->flagged);
}

void ts_count_motion(void) {
    ++*motions();
}

uint64_t ts_motion_count(void) {
    return *motions();
}

ts_error ts_look(void) {
    ts_end_stop();
    return ts_open_target();
}

ts_error ts_try_look(bool *has_target) {
    ts_error error = ts_look();
    *has_target = !error;
    return ts_only_interruption(error);
}

void ts_end_process(void) {
    ts_end_owner(&ts_this_session()->process);
    ts_end_owner(&ts_this_session()->code);
}

ts_error ts_focused_thread(ts_thread *focused) {
    ts_slot slot;
    *focused = (ts_thread){0};
    bool is_on_gpu;
    TS_TRY(ts_host->focused(&slot, &is_on_gpu));
    return is_on_gpu ? ts_target->thread_in(slot, &focused->tile, &focused->thread) : NULL;
}

static uint64_t *begun_in(const ts_launch *launch) {
    ts_arena *memory = &ts_this_session()->process.memory;
    uint64_t key[] = {launch->id.device, launch->id.grid};
    uint64_t **count = (uint64_t **)ts_map_at(memory, &this_process()->begun, key, sizeof key);
    return *count = *count ?: TS_NEW(memory, uint64_t, 1);
}

ts_error ts_resident_tiles(ts_tiles *tiles) {
    TS_TRY(ts_target->tiles(tiles));
    TS_EACH (tile, *tiles) {
        uint64_t *begun = begun_in((*tile)->launch);
        *begun = TS_MAX(*begun, (*tile)->index + 1);
    }
    return tiles->count
               ? NULL
               : ts_errorf(
                     "No kernel is running on the GPU. Set a breakpoint in one, and continue.");
}

uint64_t ts_tiles_begun(const ts_launch *launch) {
    // Clusters that span rows start out of linear order.
    bool in_order = launch->cluster_tiles == 1 || ts_volume(launch->grid) == launch->grid.x;
    if (launch->begun)
        return *begun_in(launch) <= launch->begun ? launch->begun : 0;
    return in_order && !ts_target->lacks_tiles ? *begun_in(launch) : 0;
}

ts_error ts_absence(const ts_launch *launch, uint64_t index) {
    ts_tiles tiles;
    TS_TRY(ts_resident_tiles(&tiles));
    const char *name = ts_position_text(index, launch->grid);
    if (index < ts_tiles_begun(launch))
        return ts_errorf(
            "Tile %s has exited. To catch it, use `tile break LOCATION --tile %lu` and "
            "run again.",
            name, index);
    return ts_errorf(
        "Tile %s is not resident: it has not begun, or it has exited. To catch it, use "
        "`tile break LOCATION --tile %lu`.",
        name, index);
}

ts_error ts_kernel_number(const ts_tile *tile, uint32_t *number) {
    if (ts_target->kernel_number)
        return ts_target->kernel_number(tile->launch, number);
    return ts_host->kernel_number(ts_thread_slot(tile, ts_mask_from(&tile->live, 0)), number);
}

const char *ts_tile_text(const ts_tile *tile) {
    return ts_format("tile %s", ts_position_text(tile->index, tile->launch->grid));
}
