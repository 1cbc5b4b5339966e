// The target says which threads wait at which barriers, and the code around each call stack says
// which threads spin: in a loop that only polls, or whose exit test nothing in the loop changes.
#include "engine/blocked.h"

#include "engine/loops.h"
#include "engine/places.h"
#include "engine/reach.h"
#include "tilescope/session.h"

#include <stdlib.h>

// What one call stack means, which is the same in every tile.
typedef struct {
    ts_loop_verdict loops;
    ts_blocked_group spinning, looping; // Without threads.
} stack_verdict;

typedef struct {
    ts_hang_search *search;
    ts_map verdicts; // By the address of the frames.
    ts_loop_memo loop_memo;
    ts_blocked_tile *blocked; // The tile in hand.
} gathering;

// Gives the group the stack that it has when it is at `pc`.
static ts_error place_at(ts_blocked_group *group, const ts_frames *stack, uint64_t pc) {
    TS_TRY(ts_stack_moved_to(stack, pc, &group->frames));
    if (!ts_same_stack(stack, &group->frames))
        group->stands_at = *stack;
    return ts_users_place(&group->frames, &group->place);
}

static ts_error judge_stack(gathering *job, const ts_frames *stack, const stack_verdict **answer) {
    stack_verdict **known = (stack_verdict **)ts_map_at(
        ts_scratch, &job->verdicts, (const void *)&stack->items, sizeof(void *));
    if (!*known) {
        stack_verdict verdict = {0};
        ts_spin *spin = &verdict.spinning.spin;
        TS_TRY(ts_judge_loops(&job->loop_memo, stack, &verdict.loops));
        // A counted loop ends by itself, whatever it reads on the way.
        TS_EACH (frame, *stack)
            if (!spin->kind && !verdict.loops.only_counts &&
                (frame == stack->items || frame->pc != frame[-1].pc))
                TS_TRY(ts_target->spin_at(frame->pc, spin));
        if (spin->kind)
            TS_TRY(place_at(&verdict.spinning, stack, spin->pc));
        const ts_loop *loop = verdict.looping.loop = verdict.loops.endless;
        if (loop)
            TS_TRY(place_at(&verdict.looping, stack, loop->test ?: loop->head));
        *known = ts_copy(ts_scratch, &verdict, sizeof verdict);
    }
    *answer = *known;
    return NULL;
}

static void join(ts_blocked_group *group, const ts_blocked_group *other) {
    group->threads = ts_mask_or(&group->threads, &other->threads);
    if (!group->stands_at.count)
        group->stands_at = other->stands_at;
}

static void add_group(ts_blocked_tile *blocked, ts_blocked_group added) {
    TS_EACH (known, blocked->groups)
        if (known->wait == added.wait && known->spin.kind == added.spin.kind &&
            known->mbarrier == added.mbarrier && ts_same_stack(&known->frames, &added.frames)) {
            join(known, &added);
            return;
        }
    *TS_PUSH(ts_scratch, blocked->groups) = added;
}

static void add_loop(ts_blocked_tile *blocked, ts_blocked_group added) {
    TS_EACH (known, blocked->loops)
        if (known->loop->head == added.loop->head && ts_same_stack(&known->frames, &added.frames)) {
            join(known, &added);
            return;
        }
    *TS_PUSH(ts_scratch, blocked->loops) = added;
}

static void add_spinning(ts_blocked_tile *blocked, ts_blocked_group added) {
    blocked->spinning = ts_mask_or(&blocked->spinning, &added.threads);
    add_group(blocked, added);
}

// Threads with one wait, which is NULL when unknown.
static ts_error add_waiters(ts_blocked_tile *blocked, ts_blocked_group added,
                            const ts_mbarrier_wait *wait) {
    TS_EACH (known, blocked->groups)
        if (known->mbarrier && known->mbarrier->is_located == (wait != NULL) &&
            (wait ? known->mbarrier->state.address == wait->address
                  : ts_same_stack(&known->frames, &added.frames)))
            added.mbarrier = known->mbarrier;
    if (!added.mbarrier) {
        added.mbarrier = TS_NEW(ts_scratch, ts_awaited, 1);
        added.mbarrier->is_located = wait;
        if (wait)
            TS_TRY(ts_target->read_mbarrier(blocked->tile, wait->address, &added.mbarrier->state));
    }
    // If their phase has ended, they have only not noticed yet.
    const ts_mbarrier *state = &added.mbarrier->state;
    if (!wait || wait->parity < 0 || !state->has_state || state->phase == (uint32_t)wait->parity)
        add_spinning(blocked, added);
    return NULL;
}

static ts_error find_wait(const ts_tile *tile, uint32_t thread, ts_spin spin,
                          ts_mbarrier_wait *wait, bool *is_known) {
    *wait = (ts_mbarrier_wait){0};
    *is_known = ts_target->awaited_mbarrier;
    ts_error error = *is_known ? ts_target->awaited_mbarrier(tile, thread, spin, wait) : NULL;
    *is_known &= !error;
    return ts_only_interruption(error);
}

// Registers are dear, so a warp's other lanes are read only if its first and last disagree.
static ts_error add_mbarrier_waiters(ts_blocked_tile *blocked, ts_blocked_group all) {
    while (!ts_mask_empty(&all.threads)) {
        uint32_t first = ts_mask_from(&all.threads, 0), warp = first / TS_LANES,
                 last = (warp + 1) * TS_LANES - 1 - __builtin_clz(all.threads.warp[warp]);
        ts_mbarrier_wait own, other;
        bool is_known, is_other_known;
        TS_TRY(find_wait(blocked->tile, first, all.spin, &own, &is_known));
        TS_TRY(find_wait(blocked->tile, last, all.spin, &other, &is_other_known));
        bool agree = is_known == is_other_known && own.address == other.address &&
                     own.parity == other.parity;
        ts_blocked_group added = all;
        added.threads = (ts_mask){0};
        added.threads.warp[warp] = agree ? all.threads.warp[warp] : 1U << first % TS_LANES;
        all.threads = ts_mask_without(&all.threads, &added.threads);
        TS_TRY(add_waiters(blocked, added, is_known ? &own : NULL));
    }
    return NULL;
}

// In a debug build, the address is in a register only for a part of the loop. Threads that wait at
// the same place as others then count as waiting for the same mbarrier.
static void adopt_mbarriers(ts_blocked_tile *blocked) {
    for (size_t index = blocked->groups.count; index--;) {
        ts_blocked_group *own = &blocked->groups.items[index], *host = NULL;
        size_t hosts = 0;
        TS_EACH (other, blocked->groups)
            if (own->mbarrier && !own->mbarrier->is_located && other->mbarrier &&
                other->mbarrier->is_located && ts_same_stack(&own->frames, &other->frames) &&
                !hosts++)
                host = other;
        if (hosts != 1)
            continue;
        join(host, own);
        *own = blocked->groups.items[--blocked->groups.count];
    }
}

static ts_error add_thread_group(gathering *job, const ts_thread_group *thread_group,
                                 const ts_waits *waits) {
    const stack_verdict *verdict;
    if (!thread_group->frames.count)
        return NULL;
    TS_TRY(judge_stack(job, &thread_group->frames, &verdict));
    if (verdict->loops.unreadable) {
        job->search->unreadable_threads += ts_mask_count(&thread_group->threads);
        job->search->why_unreadable = verdict->loops.unreadable;
    }
    TS_EACH (wait, *waits) {
        ts_blocked_group added = {ts_mask_and(&wait->threads, &thread_group->threads),
                                  thread_group->frames, .wait = wait};
        if (ts_mask_empty(&added.threads))
            continue;
        TS_TRY(ts_users_place(&added.frames, &added.place));
        add_group(job->blocked, added);
    }
    ts_blocked_group added =
        thread_group->status < TS_BARRIER ? verdict->spinning : (ts_blocked_group){0};
    if (verdict->looping.loop && (!added.spin.kind || added.spin.kind == TS_SPIN_ENDLESS))
        added = verdict->looping;
    added.threads = thread_group->threads;
    if (added.loop)
        add_loop(job->blocked, added);
    else if (added.spin.kind == TS_SPIN_MBARRIER)
        TS_TRY(add_mbarrier_waiters(job->blocked, added));
    else if (added.spin.kind)
        add_spinning(job->blocked, added);
    return NULL;
}

// Threads that loop for ever never reach a barrier outside their loop, so they count as spinning
// unless some of them wait at one inside it.
static void block_by_loops(ts_blocked_tile *blocked) {
    TS_EACH (each, blocked->loops) {
        ts_mask inside = ts_mask_and(&each->threads, &blocked->waiting);
        if (!ts_mask_empty(&inside))
            continue;
        blocked->spinning = ts_mask_or(&blocked->spinning, &each->threads);
        *TS_PUSH(ts_scratch, blocked->groups) = *each;
    }
}

static int by_first_thread(const void *first, const void *second) {
    const ts_blocked_group *a = first, *b = second;
    return TS_ORDER(ts_mask_from(&a->threads, 0), ts_mask_from(&b->threads, 0));
}

static void find_warpgroup_waits(ts_blocked_tile *blocked) {
    enum { WARPS = 4 };
    const ts_tile *tile = blocked->tile;
    for (uint32_t warp = 0; ts_target->needs_warpgroup && warp < TS_TILE_WARPS; warp++) {
        const uint32_t *group = &blocked->spinning.warp[warp - warp % WARPS];
        uint32_t lanes = tile->live.warp[warp];
        if (lanes && !blocked->spinning.warp[warp] && (group[0] | group[1] | group[2] | group[3]) &&
            ts_target->needs_warpgroup(ts_thread_pc(tile, warp * TS_LANES + __builtin_ctz(lanes))))
            blocked->in_warpgroup.warp[warp] = lanes;
    }
}

static ts_error gather(gathering *job) {
    ts_blocked_tile *blocked = job->blocked;
    const ts_tile *tile = blocked->tile;
    ts_waits waits;
    TS_TRY(ts_host->check_interrupt());
    blocked->frozen = ts_marks_of(ts_frozen(), tile->launch, tile->index);
    TS_TRY(ts_target->waits(ts_scratch, tile, &waits));
    TS_EACH (wait, waits)
        blocked->waiting = ts_mask_or(&blocked->waiting, &wait->threads);
    TS_EACH (thread_group, blocked->thread_groups)
        TS_TRY(add_thread_group(job, thread_group, &waits));
    adopt_mbarriers(blocked);
    block_by_loops(blocked);
    TS_SORT(blocked->groups, by_first_thread);
    find_warpgroup_waits(blocked);
    // The other threads of a spinning warp wait to rejoin it.
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++) {
        uint32_t still = blocked->waiting.warp[warp] | blocked->frozen.warp[warp] |
                         blocked->in_warpgroup.warp[warp];
        blocked->works |= !blocked->spinning.warp[warp] && tile->live.warp[warp] & ~still;
    }
    return NULL;
}

ts_error ts_find_blocked(ts_hang_search *search) {
    gathering job = {search};
    const ts_grid_state *grid_state = search->grid_state;
    const ts_thread_group *end = grid_state->thread_groups.items + grid_state->thread_groups.count;
    for (const ts_thread_group *first = grid_state->thread_groups.items, *past; first < end;
         first = past) {
        past = ts_past_tile(grid_state, first);
        job.blocked = TS_PUSH(ts_scratch, search->tiles);
        *job.blocked = (ts_blocked_tile){first->tile, {first, past - first}};
        TS_TRY(gather(&job));
    }
    return NULL;
}

static int by_tile(const void *first, const void *second) {
    return ts_tile_order(((const ts_blocked_tile *)first)->tile,
                         ((const ts_blocked_tile *)second)->tile);
}

const ts_blocked_tile *ts_blocked_peer(const ts_hang_search *search, const ts_tile *tile,
                                       uint32_t rank) {
    ts_tile peer = {tile->launch, ts_cluster_member(tile, rank)};
    return bsearch(&(ts_blocked_tile){&peer}, search->tiles.items, search->tiles.count,
                   sizeof *search->tiles.items, by_tile);
}

ts_error ts_is_held_up(ts_hang_search *search, const ts_blocked_tile *blocked,
                       const ts_blocked_group *group, bool *answer) {
    *answer = false;
    TS_EACH (other, blocked->groups)
        if (!other->wait && !*answer)
            TS_TRY(ts_can_reach(&search->reachable, &other->frames, group->wait->pc, answer));
    return NULL;
}
