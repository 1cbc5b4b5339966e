#include "targets/cuda/control/stalls.h"

#include "model/names.h"
#include "model/set.h"
#include "targets/cuda/control/frozen_warps.h"
#include "targets/cuda/snapshot.h"

enum { IDLE_BEFORE_DOUBT = 2 };

cuda_stall cuda_stall_of(cuda_drive *drive, const ts_tile *tile) {
    cuda_stall stall = {0};
    bool waits_for_cluster = false;
    CUDA_EACH_WARP (warp, tile) {
        uint64_t pc = cuda_warp_pc(tile, warp);
        if (drive->control->frozen_set && cuda_warp_is_frozen(drive->control, tile, warp)) {
            stall.has_frozen = true;
            stall.has_frozen_elsewhere |= !cuda_is_at_cluster_barrier(pc);
            continue;
        }
        if (!drive->wants(drive, tile, warp)) {
            stall.has_arrivals = true;
            continue;
        }
        cuda_hindrance own = cuda_hindrance_of(drive, tile, warp);
        waits_for_cluster |= own == CUDA_AT_CLUSTER_BARRIER;
        stall.may_need_peers |= own == CUDA_SPINS || (own == CUDA_AWAITS_MBARRIER &&
                                                      drive->guards.checkpoints.may_signal_peers);
        if (own > stall.hindrance) {
            stall.hindrance = own;
            stall.pc = pc;
        }
    }
    // The cluster barrier needs this tile's own warps too, though they may have arrived and gone
    // on.
    bool is_ready =
        stall.hindrance == CUDA_AT_CLUSTER_BARRIER || drive->idle_passes >= IDLE_BEFORE_DOUBT;
    stall.may_need_peers |= waits_for_cluster && is_ready && !stall.has_arrivals;
    stall.may_need_peers &= tile->launch->cluster_tiles > 1;
    return stall;
}

static const char *line_of(const ts_tile_run *run, uint64_t pc) {
    ts_frame place;
    return run->place_of(pc, &place) ? NULL : ts_line_text(&place);
}

static const char *explain_loop(const cuda_drive *drive, const char *line) {
    if (drive->loop_seconds)
        return ts_format(
            "After %g s it is still busy in the loop at %s, which may never end. Repeat "
            "the command to go on, or allow more time with --timeout.",
            drive->loop_seconds, line);
    if (drive->timed_out)
        return ts_format(
            "After %g s it is still in the loop at %s, which may be waiting for a tile "
            "that stands still. Run that tile first, or allow more time with --timeout.",
            drive->timeout_seconds, line);
    return ts_format("It spins at %s, waiting for something that stands still. Run the other "
                     "tile first, or `continue`.",
                     line);
}

static const char *explain_refusal(const char *line) {
    return ts_format("Some threads wait at %s. The others will not come, or have passed while "
                     "these stood still, and then only `continue` can move these.",
                     line);
}

static const char *explain_without_checkpoints(const cuda_drive *drive, const ts_tile_run *run) {
    uint64_t barrier = cuda_barrier_behind(drive->waiting_pc);
    bool in_loop = !barrier && cuda_instruction_at(drive->waiting_pc).kind == CUDA_BRANCH;
    const char *line = line_of(run, barrier ?: drive->waiting_pc);
    if (!line)
        return NULL;
    return drive->loop_seconds || drive->timed_out || in_loop ? explain_loop(drive, line)
                                                              : explain_refusal(line);
}

static const char *line_of_stall(const ts_tile_run *run, const cuda_stall *stall) {
    uint64_t barrier = stall->hindrance == CUDA_CANNOT_RUN ? cuda_barrier_behind(stall->pc) : 0;
    return line_of(run, barrier ?: stall->pc) ?: ts_format("%#lx", stall->pc);
}

static const char *wait_text(const ts_tile_run *run, const cuda_stall *stall) {
    static const char *const waits[] = {
        [CUDA_AT_CLUSTER_BARRIER] = "wait at the cluster barrier",
        [CUDA_HELD_AT_BARRIER] = "wait for more to come to the barrier",
        [CUDA_AWAITS_MBARRIER] = "wait for an mbarrier",
        [CUDA_SPINS] = "spin",
        [CUDA_CANNOT_RUN] = "can be moved only by `continue` from their wait"};
    return ts_format("%s at %s", waits[stall->hindrance], line_of_stall(run, stall));
}

static const char *explain_peers(const ts_tile_run *run, const cuda_stalled_tile *tiles,
                                 size_t count) {
    ts_dim3 grid = run->tile->launch->grid;
    const cuda_stalled_tile *stuck = NULL;
    for (const cuda_stalled_tile *peer = tiles + 1; peer < tiles + count; peer++) {
        const char *name = ts_position_text(peer->index, grid);
        bool is_certain =
            tiles->stall.hindrance == CUDA_AT_CLUSTER_BARRIER && peer->stall.has_frozen_elsewhere;
        if (peer->stall.has_frozen)
            return ts_format(" They %s tile %s of the cluster, which has frozen threads. Use "
                             "`tile thaw` first.",
                             is_certain ? "need" : "may need", name);
        if (!stuck && peer->stall.hindrance > CUDA_AT_CLUSTER_BARRIER)
            stuck = peer;
    }
    return !stuck ? ""
                  : ts_format(" In tile %s of the cluster, threads %s.",
                              ts_position_text(stuck->index, grid), wait_text(run, &stuck->stall));
}

const char *cuda_explain_stall(const cuda_drive *drive, const ts_tile_run *run,
                               const cuda_stalled_tile *tiles, size_t count) {
    if (!count || !tiles->stall.hindrance || drive->loop_seconds)
        return explain_without_checkpoints(drive, run);
    const cuda_stall *own = &tiles->stall;
    const char *peers = explain_peers(run, tiles, count);
    if (own->hindrance == CUDA_CANNOT_RUN)
        return explain_refusal(line_of_stall(run, own));
    if (own->hindrance == CUDA_SPINS && !*peers)
        return explain_loop(drive, line_of_stall(run, own));
    const char *cause = own->has_arrivals ? " Those that have arrived stand still, and may be "
                                            "what the others need."
                                          : " `tile triage` may tell why.";
    const char *wait = drive->timed_out
                           ? ts_format("After %g s, threads still", drive->timeout_seconds)
                           : "Threads";
    return ts_format("%s %s.%s", wait, wait_text(run, own), *peers ? peers : cause);
}
