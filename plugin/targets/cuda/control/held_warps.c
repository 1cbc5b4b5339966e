#include "targets/cuda/control/held_warps.h"

#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

enum { BARRIER_IDS = 16 };

// The held warps of one tile that name one barrier.
typedef struct {
    uint64_t slots;
    uint32_t needed; // In warps.
    bool is_uncertain;
} gathering;

// The warps that were released at a bar.arrive, since that barrier last opened. Others may have
// arrived before Tilescope ran them.
typedef struct {
    ts_arena *memory;
    ts_map by_tile; // For each barrier, a mask of positions.
    uint64_t motions;
} barrier_arrivals;

TS_DEFINE_PART(barrier_arrivals, arrivals, &ts_this_session()->process)

void cuda_recall_barrier_arrivals(const cuda_control *control, bool is_tile_run) {
    // The step in which a tile run is made counts as a motion.
    if (!arrivals()->memory || (is_tile_run && arrivals()->motions + 1 == control->motions))
        return;
    arrivals()->by_tile = (ts_map){0};
    ts_arena_clear(arrivals()->memory);
}

void cuda_keep_barrier_arrivals(const cuda_control *control) {
    arrivals()->motions = control->motions;
}

static uint32_t *arrivals_in(const ts_tile *tile) {
    barrier_arrivals *all = arrivals();
    uint64_t key[] = {tile->launch->id.device, tile->launch->id.grid, tile->index};
    all->memory = all->memory ?: ts_arena_child(&ts_this_session()->process.memory);
    uint32_t **masks = (uint32_t **)ts_map_at(all->memory, &all->by_tile, key, sizeof key);
    *masks = *masks ?: TS_NEW(all->memory, uint32_t, BARRIER_IDS);
    return *masks;
}

static uint64_t slot_of(const ts_tile *tile, uint32_t warp) {
    return 1ULL << tile->warps[warp]->slot;
}

uint64_t cuda_held_warps(const cuda_checkpoints *checkpoints, ts_tiles tiles, uint64_t warps) {
    uint64_t held = 0;
    TS_EACH (tile, tiles)
        CUDA_EACH_WARP (warp, *tile) {
            const cuda_checkpoint *at = cuda_checkpoint_at(checkpoints, cuda_warp_pc(*tile, warp));
            if (at && at->kind == CUDA_TILE_BARRIER)
                held |= slot_of(*tile, warp);
        }
    return held & warps;
}

static ts_error read_operand(ts_slot slot, bool is_in_register, uint32_t *operand) {
    if (is_in_register && *operand == CUDA_ZERO_REGISTER)
        *operand = 0;
    else if (is_in_register)
        CUDA_TRY(cuda.read_registers(CUDA_LANE_OF(slot), *operand, 1, operand), "read registers");
    return NULL;
}

static ts_error gather(const ts_tile *tile, uint32_t warp, uint32_t live, gathering *by_id,
                       uint64_t *arriving) {
    ts_slot slot = ts_thread_slot(tile, cuda_warp_leader(tile, warp));
    cuda_instruction barrier = cuda_instruction_at(cuda_warp_pc(tile, warp));
    cuda_barrier_operands operands = cuda_operands_of(&barrier);
    TS_TRY(read_operand(slot, operands.is_id_in_register, &operands.id));
    TS_TRY(read_operand(slot, operands.is_count_in_register, &operands.count));
    if (operands.is_id_in_register && operands.is_count_in_register)
        operands.count >>= 16; // They share one register.
    uint32_t id = operands.id % BARRIER_IDS;
    bool is_certain = !barrier.is_conditional && tile->active.warp[warp] == tile->live.warp[warp];
    if (barrier.kind != CUDA_BARRIER) {
        *arriving |= slot_of(tile, warp);
        arrivals_in(tile)[id] |= (uint32_t)is_certain << warp;
        return NULL;
    }
    gathering *own = &by_id[id];
    bool has_exits = (uint64_t)live * TS_LANES < ts_volume(tile->launch->block);
    own->slots |= slot_of(tile, warp);
    own->needed = operands.count ? operands.count / TS_LANES : live;
    own->is_uncertain |= !is_certain || (has_exits && own->needed > live);
    return NULL;
}

static ts_error choose_in_tile(const cuda_checkpoints *checkpoints, const ts_tile *tile,
                               cuda_holding holding, uint64_t *released) {
    gathering by_id[BARRIER_IDS] = {0};
    uint32_t live = 0;
    bool has_waiters = false, has_still_warps = false;
    CUDA_EACH_WARP (warp, tile) {
        uint64_t behind = cuda_barrier_behind(cuda_warp_pc(tile, warp));
        live++;
        has_waiters |= cuda_instruction_at(behind).kind == CUDA_BARRIER;
        has_still_warps |= !((holding.held | holding.parked) & slot_of(tile, warp));
    }
    // A warp that is to stay where it is most likely owes the missing arrival.
    bool may_have_arrivals = has_waiters || (checkpoints->has_barrier_arrivals && !has_still_warps);
    CUDA_EACH_WARP (warp, tile)
        if (holding.held & slot_of(tile, warp))
            TS_TRY(gather(tile, warp, live, by_id, released));
    if (*released) // These only arrive, so they go first.
        return NULL;
    for (uint32_t id = 0; id < BARRIER_IDS; id++) {
        const gathering *own = &by_id[id];
        uint32_t *arrived = &arrivals_in(tile)[id];
        uint32_t count = __builtin_popcountll(own->slots) + __builtin_popcount(*arrived);
        bool may_open = may_have_arrivals || own->is_uncertain;
        if (own->slots && (count >= own->needed || (holding.on_chance && may_open))) {
            *released |= own->slots;
            *arrived = 0;
        }
    }
    return NULL;
}

ts_error cuda_choose_release(const cuda_checkpoints *checkpoints, ts_tiles tiles,
                             cuda_holding holding, uint64_t *released) {
    *released = 0;
    TS_EACH (tile, tiles)
        if (!*released && cuda_held_warps(checkpoints, (ts_tiles){tile, 1}, holding.held))
            TS_TRY(choose_in_tile(checkpoints, *tile, holding, released));
    return NULL;
}

// In a loop that never polls, no stop can come between warps that run together. So they may pass
// the same barrier anywhere in it, and the loop runs at full speed.
static bool is_lifted_with(const cuda_checkpoint *other, const cuda_checkpoint *barrier) {
    return other == barrier ||
           (barrier->plain_loop && other->plain_loop == barrier->plain_loop &&
            cuda_instruction_at(other->address).low == cuda_instruction_at(barrier->address).low);
}

ts_addresses cuda_lift_holds(const cuda_checkpoints *checkpoints, cuda_traps *traps, ts_tiles tiles,
                             uint64_t warps) {
    ts_addresses lifted = {0};
    TS_EACH (tile, tiles)
        CUDA_EACH_WARP (warp, *tile) {
            if (!(warps & slot_of(*tile, warp)))
                continue;
            const cuda_checkpoint *own = cuda_checkpoint_at(checkpoints, cuda_warp_pc(*tile, warp));
            TS_EACH (other, checkpoints->list) {
                cuda_trap *trap = cuda_trap_at(traps, other->address);
                if (!trap || trap->kind != CUDA_HOLD || !is_lifted_with(other, own))
                    continue;
                *TS_PUSH(ts_scratch, lifted) = other->address;
                cuda_lift(traps, trap);
            }
        }
    return lifted;
}
