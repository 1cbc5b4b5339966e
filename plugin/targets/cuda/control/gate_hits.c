// A line gate that has chosen a warp traps, and then jumps back to the line's address. With the
// real breakpoint back in, the warp hits that, and cuda-gdb sees an ordinary hit. The warp is then
// excused, so that the gate lets it pass.
//
// The trap of a catch has no breakpoint of its own. cuda-gdb is given a hidden one at that address,
// which the driver never hears of.
#include "targets/cuda/control/gate_hits.h"

#include "modules/modules.h"
#include "targets/cuda/control/events.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/gates/marks.h"
#include "targets/cuda/gates/ring.h"
#include "targets/cuda/sass.h"
#include "targets/cuda/snapshot.h"

// Running one SM's warps costs a tenth of what it does to let the whole device hit a breakpoint.
// Up to this many get a stop each.
enum { MOST_SMS_RUN_ALONE = 6 };
enum { MOST_CATCH_REPORTS = 100 };

typedef struct {
    uint32_t device, sm;
    uint64_t slots;
} brought_warps;

typedef struct {
    ts_arena *memory;
    brought_warps brought; // The driver marks as stopped only the first of them to arrive.
    uint64_t motions;      // After that run.
    ts_addresses stopping_lines, early; // As of the last resumption.
    // While a breakpoint is in only for the chosen warps, the hits of others there mean nothing.
    ts_addresses lent;
    ts_map chosen;
} delivery;

typedef struct {
    uint64_t motions;
    uint32_t count;
} catch_reports;

TS_DEFINE_PART(delivery, delivery_part, &ts_this_session()->process)
TS_DEFINE_PART(uint64_t, next_turn, &ts_this_session()->process)
TS_DEFINE_PART(catch_reports, reports, &ts_this_session()->process)

static void **chosen_mark(ts_launch_id launch, uint64_t tile, uint32_t warp) {
    uint64_t key[] = {launch.device, launch.grid, tile, warp};
    return ts_map_at(delivery_part()->memory, &delivery_part()->chosen, key, sizeof key);
}

static ts_error excuse_hits_on(uint32_t device, uint32_t sm, const ts_addresses *lines) {
    uint64_t broken = 0;
    ts_tiles tiles = {0};
    CUDA_TRY(cuda.broken_warps(device, sm, &broken), "find stopped warps");
    if (broken)
        TS_TRY(cuda_tiles_on(device, sm, &tiles));
    TS_EACH (tile, tiles)
        CUDA_EACH_WARP (warp, *tile)
            if (broken >> (*tile)->warps[warp]->slot & 1 &&
                ts_addresses_have(lines, cuda_warp_pc(*tile, warp)))
                TS_TRY(cuda_excuse_warp(*tile, warp));
    return NULL;
}

ts_error cuda_excuse_earlier_hits(cuda_control *control, uint32_t device,
                                  const cuda_arming *arming) {
    delivery *last = delivery_part();
    ts_addresses new_lines = {0};
    uint32_t sms = 0;
    TS_EACH (line, arming->stopping_lines)
        if (!ts_addresses_have(&last->stopping_lines, *line))
            *TS_PUSH(ts_scratch, new_lines) = *line;
    if (new_lines.count)
        CUDA_TRY(cuda.sm_count(device, &sms), "count the SMs");
    for (uint32_t sm = 0; sm < sms; sm++)
        TS_TRY(excuse_hits_on(device, sm, &new_lines));
    ts_arena *memory = last->memory ?: ts_arena_child(&control->session->process.memory);
    ts_arena_clear(memory);
    *last = (delivery){memory};
    TS_EACH (line, arming->stopping_lines)
        *TS_PUSH(memory, last->stopping_lines) = *line;
    TS_EACH (address, arming->early)
        *TS_PUSH(memory, last->early) = *address;
    return NULL;
}

static void end_making_proxy(void *control) {
    ((cuda_control *)control)->is_making_proxy = false;
}

ts_error cuda_expect_catch_stop(cuda_control *control, const ts_addresses *addresses) {
    TS_EACH (address, *addresses)
        if (!ts_addresses_have(&control->catch_stops, *address))
            *TS_PUSH(&control->session->process.memory, control->catch_stops) = *address;
    control->is_making_proxy = true;
    TS_ON_EXIT(end_making_proxy, control);
    return ts_gates->expect_stop_at(addresses);
}

// cuda-gdb drops a report that meets a call of the agent or the loading of a kernel, and resumes. A
// catch traps only once, so the device stays until the threads are examined or the user is told.
static ts_error report_catches(cuda_control *control, uint32_t device, const cuda_arming *arming,
                               const cuda_gate_stop *stop, bool *stays) {
    ts_addresses addresses;
    TS_TRY(cuda_find_catch_stops(device, &addresses));
    bool are_hits_seen = control->hits.are_seen && control->hits.motions == control->motions;
    if (arming->early.count && !are_hits_seen)
        TS_EACH (address, stop->entry_traps)
            *TS_PUSH(ts_scratch, addresses) = *address;
    if (!addresses.count || !arming->requests.count)
        return NULL;
    if (reports()->motions != control->motions)
        *reports() = (catch_reports){control->motions};
    uint32_t earlier = reports()->count++;
    if (earlier > MOST_CATCH_REPORTS && !*control->explanation)
        return NULL;
    if (earlier >= MOST_CATCH_REPORTS)
        return ts_errorf("Threads have reached a gate, but cuda-gdb did not stop for them.");
    TS_TRY(cuda_expect_catch_stop(control, &addresses));
    cuda_report_stop(control, device, false);
    *stays = true;
    return NULL;
}

// The slots of the warps of chosen tiles that stand in this gate: after its trap, or before.
static ts_error find_in_gate(const ts_tiles *tiles, uint64_t begin, uint64_t *after,
                             uint64_t *before, uint64_t *end) {
    *after = *before = 0;
    TS_EACH (tile, *tiles) {
        uint64_t own_after = 0, own_before = 0;
        CUDA_EACH_WARP (warp, *tile) {
            cuda_gate_place gate;
            uint64_t bit = 1ULL << (*tile)->warps[warp]->slot, pc = cuda_warp_pc(*tile, warp);
            TS_TRY(cuda_gate_of_thread(*tile, cuda_warp_leader(*tile, warp), &gate));
            if (!cuda_is_line_gate(&gate) || gate.at.begin != begin)
                continue;
            *end = gate.at.end;
            if (cuda_goes_back(&gate))
                own_after |= bit;
            else if (pc != begin && !cuda_barrier_behind(pc))
                own_before |= bit;
        }
        *after |= own_after;
        *before |= own_after ? own_before : 0;
    }
    return NULL;
}

// A neighbour that is still on its way to the trap is waited for. It would seem to stand at the
// line, and yet a tile run to that line would find it past its goal.
static ts_error run_to_breakpoint(cuda_control *control, cuda_traps *traps, uint32_t sm,
                                  uint64_t begin, bool *has_hit) {
    enum { MOST_ROUNDS = 3 };
    uint64_t after = 0, before = 0, end = 0;
    ts_tiles tiles;
    TS_TRY(cuda_plant(traps, begin, CUDA_USER));
    for (int round = 0;; round++) {
        TS_TRY(cuda_read_sm(ts_scratch, traps->device, sm, &tiles));
        TS_TRY(find_in_gate(&tiles, begin, &after, &before, &end));
        if (!before || control->frozen_set || round == MOST_ROUNDS ||
            cuda.resume_until(traps->device, sm, before, end))
            break;
        control->motions++;
    }
    TS_EACH (tile, tiles)
        CUDA_EACH_WARP (warp, *tile) {
            uint64_t bit = 1ULL << (*tile)->warps[warp]->slot;
            void **mark = chosen_mark((*tile)->launch->id, (*tile)->index, warp);
            if (after & bit && control->frozen_set && !*mark)
                after &= ~bit; // It may be frozen.
            else if (after & bit)
                *mark = control;
        }
    if (after && !cuda.resume_until(traps->device, sm, after, end)) {
        control->motions++;
        delivery_part()->brought = (brought_warps){traps->device, sm, after};
        *has_hit = true;
    }
    return NULL;
}

static void take_out_of(ts_addresses *addresses, uint64_t address) {
    TS_EACH (each, *addresses)
        if (*each == address)
            *each = 0;
}

// Tiles take turns, since one may wait in a loop for another. Those that are left will trap again.
static const cuda_chosen_warp *take_turn(const cuda_chosen_warp *warps, size_t count) {
    const cuda_chosen_warp *next = warps;
    for (size_t each = 1; each < count; each++)
        if (warps[each].tile - *next_turn() < next->tile - *next_turn())
            next = &warps[each];
    *next_turn() = next->tile + 1;
    return next;
}

static ts_error bring_chosen_warps(cuda_control *control, uint32_t device, cuda_arming *arming,
                                   const cuda_gate_stop *stop, bool *stays) {
    TS_LIST(cuda_chosen_warp) by_sm = {0};
    ts_addresses lines = {0};
    TS_EACH (warp, stop->chosen) {
        if (!ts_addresses_have(&arming->stopping_lines, warp->begin))
            continue;
        *chosen_mark(warp->launch, warp->tile, warp->warp) = control;
        if (!by_sm.count || by_sm.items[by_sm.count - 1].sm != warp->sm)
            *TS_PUSH(ts_scratch, by_sm) = *warp;
        if (!ts_addresses_have(&lines, warp->begin))
            *TS_PUSH(ts_scratch, lines) = warp->begin;
    }
    if (by_sm.count && by_sm.count <= MOST_SMS_RUN_ALONE && !stop->has_other_stop) {
        cuda_traps traps = cuda_no_traps(control, device);
        TS_ON_EXIT(cuda_lift_all, &traps);
        const cuda_chosen_warp *warp = take_turn(by_sm.items, by_sm.count);
        TS_TRY(run_to_breakpoint(control, &traps, warp->sm, warp->begin, stays));
    }
    if (*stays) {
        delivery_part()->motions = control->motions;
        cuda_report_stop(control, device, false);
        return NULL;
    }
    TS_EACH (line, lines) {
        if (ts_addresses_have(&arming->served, *line))
            *TS_PUSH(delivery_part()->memory, delivery_part()->lent) = *line;
        take_out_of(&arming->served, *line);
        if (!control->wave.lent.memory)
            control->wave.lent = (cuda_traps){device, &control->inserted, control->wave.memory};
        if (!cuda_is_inserted(&control->inserted, device, *line))
            TS_TRY(cuda_plant(&control->wave.lent, *line, CUDA_USER));
    }
    return NULL;
}

ts_error cuda_deliver_gate_hits(cuda_control *control, uint32_t device, cuda_arming *arming,
                                bool *stays) {
    const cuda_gate_stop *stop;
    TS_TRY(cuda_read_gate_stop(control, device, &stop));
    TS_TRY(report_catches(control, device, arming, stop, stays));
    return *stays ? NULL : bring_chosen_warps(control, device, arming, stop, stays);
}

uint64_t cuda_brought_warps(const cuda_control *control, uint32_t device, uint32_t sm) {
    brought_warps brought = delivery_part()->brought;
    bool is_current = cuda_gates_may_trap() && delivery_part()->motions == control->motions;
    return is_current && brought.device == device && brought.sm == sm ? brought.slots : 0;
}

// The engine sees the warps at the breakpoint's own address, which they have only just passed.
static ts_error add_early_hits(ts_hit hit, const ts_mask *entering, ts_hits *hits) {
    const cuda_function *kernel, *own;
    TS_TRY(cuda_find_function(hit.tile->launch->entry, &kernel));
    TS_EACH (address, delivery_part()->early) {
        TS_TRY(cuda_find_function(*address, &own));
        if (own != kernel)
            continue;
        ts_tile *moved = ts_copy(ts_scratch, hit.tile, sizeof *hit.tile);
        CUDA_EACH_WARP (warp, moved) {
            moved->warps[warp] = ts_copy(ts_scratch, moved->warps[warp], sizeof(ts_warp));
            TS_EACH_BIT (lane, entering->warp[warp])
                moved->warps[warp]->pc[lane] = *address;
        }
        *TS_PUSH(ts_scratch, *hits) = (ts_hit){moved, *entering};
    }
    return NULL;
}

ts_error cuda_add_gated_hit(cuda_control *control, ts_hit hit, ts_hits *hits) {
    const ts_tile *tile = hit.tile;
    ts_mask entering = {0};
    CUDA_EACH_WARP (warp, tile) {
        uint64_t pc = cuda_warp_pc(tile, warp);
        cuda_gate_place gate;
        if (!hit.threads.warp[warp])
            continue;
        TS_TRY(cuda_find_gate(pc, &gate));
        bool is_chosen =
            delivery_part()->memory && *chosen_mark(tile->launch->id, tile->index, warp);
        if (gate.at.is_after_trap && gate.at.kind == TS_SITE_ENTRY && gate.at.where == TS_IN_GATE &&
            delivery_part()->early.count) {
            entering.warp[warp] = hit.threads.warp[warp];
            hit.threads.warp[warp] = 0;
        } else if ((control->frozen_set &&
                    control->frozen_set->threads(tile->launch, tile->index).warp[warp]) ||
                   (!is_chosen && ts_addresses_have(&delivery_part()->lent, pc))) {
            hit.threads.warp[warp] = 0;
        } else if (is_chosen && gate.at.begin == pc) {
            TS_TRY(cuda_excuse_warp(tile, warp));
        }
    }
    if (!ts_mask_empty(&hit.threads))
        *TS_PUSH(ts_scratch, *hits) = hit;
    return ts_mask_empty(&entering) ? NULL : add_early_hits(hit, &entering, hits);
}

// Without its excuse a warp only stops once more.
void cuda_note_match(const ts_tile *tile, const ts_mask *threads) {
    CUDA_EACH_WARP (warp, tile)
        if (threads->warp[warp] && cuda_has_agent())
            (void)cuda_excuse_warp(tile, warp);
}
