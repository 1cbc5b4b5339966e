#include "engine/grid_state.h"

#include "engine/places.h"
#include "expr/gate_frames.h"
#include "expr/stack_classes.h"
#include "tilescope/session.h"

const char *const ts_status_names[] = {"active", "divergent", "barrier", "exited", "not-resident"};

typedef struct {
    ts_grid_state *grid_state;
    bool whole_stacks;
    ts_thread focused;
    ts_arena *tile_memory;
    ts_map stacks; // By stack class and shown address.
} taker;

static ts_error add_thread_group(taker *job, ts_thread_group thread_group,
                                 const ts_stack_class *stack_class, uint64_t shown_pc) {
    if (ts_mask_empty(&thread_group.threads))
        return NULL;
    if (thread_group.pc) {
        uint64_t key[] = {(uintptr_t)stack_class, shown_pc};
        ts_frames **stack = (ts_frames **)ts_map_at(ts_scratch, &job->stacks, key, sizeof key);
        if (!*stack)
            TS_TRY(ts_stack_at(shown_pc, stack_class ? stack_class->pcs + 1 : NULL,
                               stack_class ? stack_class->depth : 0,
                               *stack = TS_NEW(ts_scratch, ts_frames, 1)));
        thread_group.frames = **stack;
    }
    thread_group.has_focus = thread_group.tile == job->focused.tile &&
                             ts_mask_has(&thread_group.threads, job->focused.thread);
    *TS_PUSH(ts_scratch, job->grid_state->thread_groups) = thread_group;
    return NULL;
}

static ts_error add_crowd(taker *job, const ts_tile *tile, ts_stack_group stack_group,
                          const ts_waits *waits) {
    uint64_t pc = ts_thread_pc(tile, ts_mask_from(&stack_group.threads, 0));
    const ts_stack_class *calls = stack_group.stack_class;
    ts_shown_place shown =
        ts_shown_place_at(pc, calls ? calls->pcs + 1 : NULL, calls ? calls->depth : 0);
    TS_EACH (wait, *waits) {
        ts_thread_group waiting = {tile, ts_mask_and(&stack_group.threads, &wait->threads),
                                   TS_BARRIER, shown.pc};
        TS_TRY(add_thread_group(job, waiting, stack_group.stack_class, wait->pc));
        stack_group.threads = ts_mask_without(&stack_group.threads, &wait->threads);
    }
    ts_thread_group active = {tile, ts_mask_and(&stack_group.threads, &tile->active), TS_ACTIVE,
                              shown.pc};
    ts_thread_group divergent = {tile, ts_mask_without(&stack_group.threads, &tile->active),
                                 TS_DIVERGENT, shown.pc};
    TS_TRY(add_thread_group(job, active, stack_group.stack_class, pc));
    return add_thread_group(job, divergent, stack_group.stack_class, pc);
}

static ts_stack_groups crowds_by_pc(ts_arena *arena, const ts_pick *pick) {
    ts_stack_groups stack_groups = {0};
    for (ts_mask rest = pick->threads; !ts_mask_empty(&rest);) {
        ts_stack_group *stack_group = TS_PUSH(arena, stack_groups);
        uint64_t pc = ts_thread_pc(pick->tile, ts_mask_from(&rest, 0));
        TS_EACH_THREAD (thread, &rest)
            if (ts_thread_pc(pick->tile, thread) == pc)
                ts_mask_add(&stack_group->threads, thread);
        rest = ts_mask_without(&rest, &stack_group->threads);
    }
    return stack_groups;
}

// Where threads are shown depends on their callers if a gate may be among those.
static ts_error add_crowd_at_pc(taker *job, const ts_tile *tile, ts_stack_group crowd,
                                const ts_waits *waits) {
    ts_stack_groups stack_groups = {&crowd, 1};
    if (ts_may_serve_gate(ts_thread_pc(tile, ts_mask_from(&crowd.threads, 0))))
        TS_TRY(ts_find_stack_groups(job->tile_memory, tile, &crowd.threads, &stack_groups));
    TS_EACH (stack_group, stack_groups)
        TS_TRY(add_crowd(job, tile, *stack_group, waits));
    return NULL;
}

static ts_error add_tile(taker *job, const ts_pick *pick) {
    ts_waits waits;
    ts_stack_groups stack_groups;
    ts_arena_clear(job->tile_memory);
    TS_TRY(ts_host->check_interrupt());
    TS_TRY(ts_target->waits(job->tile_memory, pick->tile, &waits));
    if (job->whole_stacks)
        TS_TRY(ts_find_stack_groups(job->tile_memory, pick->tile, &pick->threads, &stack_groups));
    else
        stack_groups = crowds_by_pc(job->tile_memory, pick);
    TS_EACH (stack_group, stack_groups)
        TS_TRY((job->whole_stacks ? add_crowd : add_crowd_at_pc)(job, pick->tile, *stack_group,
                                                                 &waits));
    return add_thread_group(job, (ts_thread_group){pick->tile, pick->exited, TS_GONE}, NULL, 0);
}

static ts_error name_kernel(const ts_tile *sample, ts_kernel *kernel) {
    ts_frames frames;
    kernel->sample = sample;
    TS_TRY(ts_frames_at(
        sample->launch->entry ?: ts_thread_pc(sample, ts_mask_from(&sample->live, 0)), &frames));
    kernel->name = frames.items[frames.count - 1].function;
    return ts_kernel_number(sample, &kernel->number);
}

ts_error ts_count_selected(bool whole_stacks, ts_grid_state *grid_state) {
    taker job = {grid_state, whole_stacks, .tile_memory = ts_arena_child(ts_scratch)};
    TS_TRY(ts_focused_thread(&job.focused));
    TS_EACH (pick, grid_state->selection.picks)
        TS_TRY(add_tile(&job, pick));
    TS_EACH (launch, grid_state->selection.launches)
        TS_TRY(name_kernel(launch->sample, TS_PUSH(ts_scratch, grid_state->kernels)));
    return NULL;
}

ts_error ts_read_grid_state(const ts_selector *selector, bool whole_stacks,
                            ts_grid_state *grid_state) {
    *grid_state = (ts_grid_state){0};
    TS_TRY(ts_select(selector, &grid_state->selection));
    return ts_count_selected(whole_stacks, grid_state);
}

const ts_thread_group *ts_past_tile(const ts_grid_state *grid_state, const ts_thread_group *first) {
    const ts_thread_group *past = first;
    while (past < grid_state->thread_groups.items + grid_state->thread_groups.count &&
           past->tile == first->tile)
        past++;
    return past;
}

const ts_kernel *ts_kernel_of(const ts_grid_state *grid_state, const ts_launch *launch) {
    const ts_kernel *kernel = grid_state->kernels.items;
    while (kernel->sample->launch != launch)
        kernel++;
    return kernel;
}

static void add_range(ts_text *text, uint64_t first, uint64_t past) {
    if (first < past)
        ts_addf(text, "%s%lu", text->length ? " " : "", first);
    if (first + 1 < past)
        ts_addf(text, "-%lu", past - 1);
}

const char *ts_absent_tiles_text(const ts_grid_state *grid_state, const ts_absent *absent,
                                 bool exited) {
    enum { MOST_LISTED = 1 << 20 };
    const ts_launch *launch = absent->sample->launch;
    uint64_t begun = ts_tiles_begun(launch);
    uint64_t next = exited ? 0 : begun, end = exited ? begun : ts_volume(launch->grid);
    if (!absent->tiles.all && end - next > MOST_LISTED)
        return "(too many to list)";
    ts_text ranges = {0};
    ts_indices members = {0};
    const ts_pick *pick = grid_state->selection.picks.items,
                  *last = pick + grid_state->selection.picks.count;
    // Walks the gaps between resident tiles.
    for (; next < end; pick++) {
        if (pick < last && (pick->tile->launch != launch || pick->tile->index < next))
            continue;
        uint64_t gap_end = pick < last ? TS_MIN(pick->tile->index, end) : end;
        if (absent->tiles.all)
            add_range(&ranges, next, gap_end);
        for (; !absent->tiles.all && next < gap_end; next++)
            if (ts_set_has(&absent->tiles, next, launch->grid))
                *TS_PUSH(ts_scratch, members) = next;
        next = gap_end + 1;
    }
    return absent->tiles.all ? ts_string(&ranges) : ts_indices_text(&members);
}
