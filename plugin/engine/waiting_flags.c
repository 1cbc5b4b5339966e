#include "engine/waiting_flags.h"

#include "engine/launches.h"
#include "model/names.h"
#include "tilescope/session.h"

typedef struct {
    ts_arena *memory;
    TS_LIST(ts_waiting_flag) flags;
    size_t unplaced;
} waiting_list;

// They can be set before a run, so they belong to no process.
TS_DEFINE_PART(waiting_list, waiting, &ts_this_session()->user)

void ts_add_waiting_flag(ts_waiting_flag flag) {
    if (!waiting()->memory)
        waiting()->memory = ts_arena_child(&ts_this_session()->user.memory);
    ts_arena *memory = waiting()->memory;
    flag.kernel = ts_keep(memory, flag.kernel);
    flag.line = ts_keep(memory, flag.line);
    flag.tiles = ts_set_keep(memory, &flag.tiles);
    flag.threads = ts_set_keep(memory, &flag.threads);
    flag.threads.all |= !flag.threads.given;
    *TS_PUSH(memory, waiting()->flags) = flag;
    waiting()->unplaced++;
}

ts_error ts_find_running_kernels(ts_named_launches *kernels) {
    ts_tiles resident;
    *kernels = (ts_named_launches){0};
    TS_TRY(ts_target->tiles(&resident));
    TS_EACH (tile, resident) {
        if (tile != resident.items && tile[-1]->launch == tile[0]->launch)
            continue;
        ts_launch_facts facts;
        TS_TRY(ts_describe_launch(*tile, &facts));
        *TS_PUSH(ts_scratch, *kernels) =
            (ts_named_launch){.launch = *(*tile)->launch, .name = facts.kernel};
    }
    return NULL;
}

static void place_in(ts_named_launch *kernel) {
    const ts_launch *launch = &kernel->launch;
    TS_EACH (flag, waiting()->flags) {
        if (flag->is_placed || !ts_names_function(flag->kernel, kernel->name))
            continue;
        // A later launch may have larger tiles.
        bool is_linear = flag->threads.all || ts_volume(launch->block) == launch->block.x;
        ts_dim3 block = is_linear ? (ts_dim3){TS_TILE_THREADS, 1, 1} : launch->block;
        ts_patch patch = {launch->id, flag->tiles, ts_set_mask(&flag->threads, block)};
        ts_marks_change(ts_flagged(), &(ts_region){&patch, 1}, flag->marks, flag->inverted);
        ts_marks_prolong(ts_flagged(), &(ts_named_launches){kernel, 1});
        flag->is_placed = true;
        waiting()->unplaced--;
    }
}

ts_error ts_place_waiting_flags(void) {
    ts_named_launches kernels = {0};
    if (waiting()->unplaced)
        TS_TRY(ts_find_running_kernels(&kernels));
    TS_EACH (kernel, kernels)
        place_in(kernel);
    if (!waiting()->unplaced)
        ts_clear_waiting_flags();
    return NULL;
}

ts_error ts_offer_waiting_flags(void) {
    bool has_target = false;
    if (waiting()->unplaced)
        TS_TRY(ts_try_look(&has_target));
    return has_target ? ts_place_waiting_flags() : NULL;
}

void ts_clear_waiting_flags(void) {
    if (waiting()->memory)
        ts_arena_clear(waiting()->memory);
    *waiting() = (waiting_list){waiting()->memory};
}

ts_strings ts_waiting_flags(void) {
    ts_strings lines = {0};
    TS_EACH (flag, waiting()->flags)
        if (!flag->is_placed)
            *TS_PUSH(ts_scratch, lines) = flag->line;
    return lines;
}
