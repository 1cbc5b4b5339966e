#include "commands/waiting_flags.h"

#include "cmdline/saved.h"
#include "engine/places.h"
#include "model/names.h"
#include "tilescope/session.h"

typedef struct {
    const char *kernel, *line;
    ts_set tiles, threads;
    bool marks, inverted, is_placed;
} waiting_flag;

static struct {
    ts_arena memory;
    TS_LIST(waiting_flag) flags;
    size_t unplaced;
} waiting;

ts_error ts_await_kernel(const ts_call *call) {
    const ts_selector *selector = &call->selector;
    const ts_set *tiles = &selector->tiles, *threads = &selector->threads;
    if (!tiles->given || tiles->flagged || tiles->frozen || threads->flagged || threads->frozen ||
        selector->has_kernel || selector->where || selector->flagged)
        return ts_errorf(
            "--in-kernel chooses by index alone. Give a set of tiles, and perhaps --thread.");
    ts_arena *memory = &waiting.memory;
    waiting_flag flag = {ts_keep(memory, ts_given(call, TS_OPTION_IN_KERNEL)),
                         ts_keep(memory, ts_saved_line(call)),
                         ts_set_keep(memory, tiles),
                         ts_set_keep(memory, threads),
                         .marks = ts_equal(call->command->name, "flag"),
                         .inverted = ts_given(call, TS_OPTION_OTHERS)};
    flag.threads.all |= !flag.threads.given;
    *TS_PUSH(memory, waiting.flags) = flag;
    waiting.unplaced++;
    return NULL;
}

static ts_error name_kernel(const ts_tile *tile, const char **name) {
    ts_call_stack calls;
    ts_frames stack;
    TS_TRY(ts_target->call_stack(tile, ts_mask_from(&tile->live, 0), &calls));
    TS_TRY(ts_stack_at(*calls.pc, calls.pc + 1, calls.count - 1, &stack));
    *name = stack.items[stack.count - 1].function ?: "??";
    return NULL;
}

ts_error ts_find_running_kernels(ts_named_launches *kernels) {
    ts_tiles resident;
    *kernels = (ts_named_launches){0};
    TS_TRY(ts_target->tiles(&resident));
    TS_EACH (tile, resident) {
        if (tile != resident.items && tile[-1]->launch == tile[0]->launch)
            continue;
        ts_named_launch *kernel = TS_PUSH(ts_scratch, *kernels);
        kernel->launch = *(*tile)->launch;
        TS_TRY(name_kernel(*tile, &kernel->name));
    }
    return NULL;
}

static void place_in(ts_named_launch *kernel) {
    const ts_launch *launch = &kernel->launch;
    TS_EACH (flag, waiting.flags) {
        if (flag->is_placed || !ts_names_function(flag->kernel, kernel->name))
            continue;
        // A later launch may have larger tiles.
        bool is_linear = flag->threads.all || ts_volume(launch->block) == launch->block.x;
        ts_dim3 block = is_linear ? (ts_dim3){TS_TILE_THREADS, 1, 1} : launch->block;
        ts_patch patch = {launch->id, flag->tiles, ts_set_mask(&flag->threads, block)};
        ts_marks_change(&ts_flagged, &(ts_region){&patch, 1}, flag->marks, flag->inverted);
        ts_marks_prolong(&ts_flagged, &(ts_named_launches){kernel, 1});
        flag->is_placed = true;
        waiting.unplaced--;
    }
}

ts_error ts_place_waiting_flags(void) {
    ts_named_launches kernels = {0};
    if (waiting.unplaced)
        TS_TRY(ts_find_running_kernels(&kernels));
    TS_EACH (kernel, kernels)
        place_in(kernel);
    if (!waiting.unplaced)
        ts_forget_waiting_flags();
    return NULL;
}

void ts_offer_waiting_flags(void) {
    if (waiting.unplaced && !ts_look())
        ts_place_waiting_flags();
}

void ts_forget_waiting_flags(void) {
    ts_arena_clear(&waiting.memory);
    waiting = (__typeof__(waiting)){0};
}

ts_strings ts_waiting_flags(void) {
    ts_strings lines = {0};
    TS_EACH (flag, waiting.flags)
        if (!flag->is_placed)
            *TS_PUSH(ts_scratch, lines) = flag->line;
    return lines;
}
