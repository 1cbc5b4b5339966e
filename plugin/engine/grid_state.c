#include "engine/grid_state.h"

#include "engine/places.h"
#include "expr/stack_classes.h"

const char *const ts_status_names[] = {"active", "divergent", "barrier", "exited", "not-resident"};

typedef struct {
    ts_census *census;
    bool whole_stacks;
    ts_thread focused;
    ts_arena *tile_memory;
    ts_map stacks; // By site and shown address.
} taker;

static ts_error add_squad(taker *job, ts_squad squad, const ts_site *site, uint64_t shown_pc) {
    if (ts_mask_empty(&squad.threads))
        return NULL;
    if (squad.pc) {
        uint64_t key[] = {(uintptr_t)site, shown_pc};
        ts_frames **stack = (ts_frames **)ts_map_at(ts_scratch, &job->stacks, key, sizeof key);
        if (!*stack)
            TS_TRY(ts_stack_at(shown_pc, site ? site->pcs + 1 : NULL, site ? site->depth : 0,
                               *stack = TS_NEW(ts_scratch, ts_frames, 1)));
        squad.frames = **stack;
    }
    squad.has_focus =
        squad.tile == job->focused.tile && ts_mask_has(&squad.threads, job->focused.thread);
    *TS_PUSH(ts_scratch, job->census->squads) = squad;
    return NULL;
}

static ts_error add_crowd(taker *job, const ts_tile *tile, ts_crowd crowd, const ts_waits *waits) {
    uint64_t pc = ts_thread_pc(tile, ts_mask_from(&crowd.threads, 0));
    TS_EACH (wait, *waits) {
        ts_squad waiting = {tile, ts_mask_and(&crowd.threads, &wait->threads), TS_BARRIER, pc};
        TS_TRY(add_squad(job, waiting, crowd.site, wait->pc));
        crowd.threads = ts_mask_without(&crowd.threads, &wait->threads);
    }
    ts_squad active = {tile, ts_mask_and(&crowd.threads, &tile->active), TS_ACTIVE, pc};
    ts_squad divergent = {tile, ts_mask_without(&crowd.threads, &tile->active), TS_DIVERGENT, pc};
    TS_TRY(add_squad(job, active, crowd.site, pc));
    return add_squad(job, divergent, crowd.site, pc);
}

static ts_crowds crowds_by_pc(ts_arena *arena, const ts_pick *pick) {
    ts_crowds crowds = {0};
    for (ts_mask rest = pick->threads; !ts_mask_empty(&rest);) {
        ts_crowd *crowd = TS_PUSH(arena, crowds);
        uint64_t pc = ts_thread_pc(pick->tile, ts_mask_from(&rest, 0));
        TS_EACH_THREAD (thread, &rest)
            if (ts_thread_pc(pick->tile, thread) == pc)
                ts_mask_add(&crowd->threads, thread);
        rest = ts_mask_without(&rest, &crowd->threads);
    }
    return crowds;
}

static ts_error add_tile(taker *job, const ts_pick *pick) {
    ts_waits waits;
    ts_crowds crowds;
    ts_arena_clear(job->tile_memory);
    TS_TRY(ts_host->check_interrupt());
    TS_TRY(ts_target->waits(job->tile_memory, pick->tile, &waits));
    if (job->whole_stacks)
        TS_TRY(ts_find_crowds(job->tile_memory, pick->tile, &pick->threads, &crowds));
    else
        crowds = crowds_by_pc(job->tile_memory, pick);
    TS_EACH (crowd, crowds)
        TS_TRY(add_crowd(job, pick->tile, *crowd, &waits));
    return add_squad(job, (ts_squad){pick->tile, pick->exited, TS_GONE}, NULL, 0);
}

static ts_error name_kernel(const ts_tile *sample, ts_kernel *kernel) {
    ts_frames frames;
    kernel->sample = sample;
    TS_TRY(ts_frames_at(
        sample->launch->entry ?: ts_thread_pc(sample, ts_mask_from(&sample->live, 0)), &frames));
    kernel->name = frames.items[frames.count - 1].function;
    return ts_kernel_number(sample, &kernel->number);
}

ts_error ts_count_selected(bool whole_stacks, ts_census *census) {
    taker job = {census, whole_stacks, .tile_memory = ts_arena_child(ts_scratch)};
    TS_TRY(ts_focused_thread(&job.focused));
    TS_EACH (pick, census->selection.picks)
        TS_TRY(add_tile(&job, pick));
    TS_EACH (launch, census->selection.launches)
        TS_TRY(name_kernel(launch->sample, TS_PUSH(ts_scratch, census->kernels)));
    return NULL;
}

ts_error ts_take_census(const ts_selector *selector, bool whole_stacks, ts_census *census) {
    *census = (ts_census){0};
    TS_TRY(ts_select(selector, &census->selection));
    return ts_count_selected(whole_stacks, census);
}

const ts_squad *ts_past_tile(const ts_census *census, const ts_squad *first) {
    const ts_squad *past = first;
    while (past < census->squads.items + census->squads.count && past->tile == first->tile)
        past++;
    return past;
}

const ts_kernel *ts_kernel_of(const ts_census *census, const ts_launch *launch) {
    const ts_kernel *kernel = census->kernels.items;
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

const char *ts_absent_tiles_text(const ts_census *census, const ts_absent *absent, bool exited) {
    enum { MOST_LISTED = 1 << 20 };
    const ts_launch *launch = absent->sample->launch;
    uint64_t begun = ts_tiles_begun(launch);
    uint64_t next = exited ? 0 : begun, end = exited ? begun : ts_volume(launch->grid);
    if (!absent->tiles.all && end - next > MOST_LISTED)
        return "(too many to list)";
    ts_text ranges = {0};
    ts_indices members = {0};
    const ts_pick *pick = census->selection.picks.items,
                  *last = pick + census->selection.picks.count;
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
