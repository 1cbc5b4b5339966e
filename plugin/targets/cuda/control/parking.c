// A parked warp sleeps in its gate, and traps now and then, so that Tilescope can see whether other
// work is left. When it is released it jumps to the gate's first instruction, where it stood
// before.
#include "targets/cuda/control/parking.h"

#include "base/system.h"
#include "targets/cuda/barriers.h"
#include "targets/cuda/control/frozen_warps.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/gates/marks.h"
#include "targets/cuda/loops.h"
#include "targets/cuda/reads.h"
#include "targets/cuda/sass.h"
#include "targets/cuda/snapshot.h"

// Putting one SM's warps back takes 30 ms. Any others sleep on in their gates.
enum { MOST_SMS_PUT_BACK = 8, LONGEST_WAY_TO_JOIN = 16 };
enum { BSYNC = 0x941 };
static const double FIRST_LOOK_SECONDS = 0.03, LONGEST_LOOK_SECONDS = 1, STALL_SECONDS = 1;

typedef struct {
    cuda_marked_warp mark;
    uint32_t sm;
    uint64_t begin, end;
    bool had_hit; // A breakpoint, which it must not hit again when it is thawed.
} parked_warp;

typedef TS_LIST(parked_warp) parked_warps;

typedef struct {
    ts_arena *memory;
    uint32_t device;
    parked_warps warps;
    uint64_t frozen_warps; // With those that wait at a barrier.
    uint64_t occupancy;    // A hash of which slots are taken.
    double occupancy_time;
} parking_state;

TS_DEFINE_PART(parking_state, state, &ts_this_session()->process)

// Lanes that took the other arm of a branch may only go on to wait for the rest of their warp.
static bool only_rejoins(uint64_t pc) {
    for (int steps = 0; steps < LONGEST_WAY_TO_JOIN; steps++) {
        cuda_instruction next = cuda_instruction_at(pc);
        if (cuda_opcode(&next) == BSYNC || next.kind == CUDA_WARP_SYNC)
            return true;
        if (next.kind != CUDA_BRANCH || next.is_conditional)
            return false;
        pc = next.target;
    }
    return false;
}

static bool other_lanes_stay(const ts_tile *tile, uint32_t warp) {
    TS_EACH_BIT (lane, tile->live.warp[warp] & ~tile->active.warp[warp])
        if (!only_rejoins(tile->warps[warp]->pc[lane]))
            return false;
    return true;
}

static const parked_warp *parked_before(const ts_tile *tile, uint32_t warp) {
    TS_EACH (each, state()->warps)
        if (each->mark.tile == tile->index && each->mark.warp == warp &&
            ts_same_launch(each->mark.launch, tile->launch->id))
            return each;
    return NULL;
}

// The threads that wait at a barrier which only frozen warps could open.
static ts_error find_blocked(const cuda_control *control, const ts_tile *tile, ts_mask *blocked) {
    ts_waits waits;
    *blocked = (ts_mask){0};
    CUDA_EACH_WARP (warp, tile)
        if (!cuda_warp_is_frozen(control, tile, warp))
            return NULL;
    TS_TRY(cuda_waits(ts_scratch, tile, &waits));
    TS_EACH (wait, waits)
        if (wait->is_known && !wait->spans_tiles)
            *blocked = ts_mask_or(blocked, &wait->threads);
    return NULL;
}

static ts_error plan_tile(const cuda_control *control, const ts_tile *tile, parked_warps *parked,
                          uint64_t *count, bool *can_park) {
    uint64_t broken = 0;
    ts_mask blocked;
    TS_TRY(find_blocked(control, tile, &blocked));
    CUDA_TRY(cuda.broken_warps(tile->launch->id.device, tile->sm, &broken), "find stopped warps");
    CUDA_EACH_WARP (warp, tile) {
        if (!cuda_warp_is_frozen(control, tile, warp))
            continue;
        cuda_gate_place gate;
        uint64_t pc = cuda_warp_pc(tile, warp);
        ++*count;
        TS_TRY(cuda_gate_of_thread(tile, cuda_warp_leader(tile, warp), &gate));
        bool is_at_gate = cuda_is_line_gate(&gate) && gate.at.end && other_lanes_stay(tile, warp);
        const parked_warp *before =
            is_at_gate && pc != gate.at.begin ? parked_before(tile, warp) : NULL;
        if (before && before->begin == gate.at.begin)
            *TS_PUSH(ts_scratch, *parked) = *before;
        else if (is_at_gate && (pc == gate.at.begin || cuda_goes_back(&gate)))
            *TS_PUSH(ts_scratch, *parked) =
                (parked_warp){{tile->launch->id, tile->index, warp, gate.steering, gate.at.site},
                              tile->sm,
                              gate.at.begin,
                              gate.at.end,
                              pc == gate.at.begin && broken >> tile->warps[warp]->slot & 1};
        else if (blocked.warp[warp] != tile->live.warp[warp])
            *can_park = false;
    }
    return NULL;
}

static void remember(cuda_control *control, uint32_t device, parked_warps parked) {
    parking_state *own = state();
    ts_arena *memory = own->memory ?: ts_arena_child(&control->session->process.memory);
    ts_arena_clear(memory);
    *own = (parking_state){memory, device};
    TS_EACH (each, parked)
        *TS_PUSH(memory, own->warps) = *each;
}

static ts_error begin_parking(cuda_control *control, uint32_t device, const cuda_arming *arming,
                              cuda_parking_plan *plan) {
    ts_tiles tiles;
    parked_warps parked = {0};
    cuda_marked_warps marks = {0};
    const ts_launch *launch = NULL;
    uint64_t count = 0;
    bool can_park = true;
    TS_TRY(cuda_load_modules());
    TS_TRY(cuda_tiles(&tiles));
    TS_EACH (tile, tiles) {
        if ((*tile)->launch->id.device != device)
            continue;
        if ((*tile)->launch != launch && control->frozen_set->reaches_queue((*tile)->launch))
            can_park = false;
        launch = (*tile)->launch;
        ts_mask frozen = control->frozen_set->threads(launch, (*tile)->index);
        if (can_park && !ts_mask_empty(&frozen))
            TS_TRY(plan_tile(control, *tile, &parked, &count, &can_park));
    }
    // A frozen warp would hit a real breakpoint on its way into the gate.
    TS_EACH (each, parked)
        if (each->begin == control->refusal.unmuted ||
            cuda_is_inserted(&control->inserted, device, each->begin))
            can_park &= ts_addresses_have(&arming->served, each->begin) ||
                        ts_addresses_have(&arming->stopping_lines, each->begin);
    if (!can_park || !parked.count) {
        *plan = can_park && !count ? CUDA_NOTHING_FROZEN : CUDA_CANNOT_PARK;
        return NULL;
    }
    remember(control, device, parked);
    state()->frozen_warps = count;
    TS_EACH (each, parked)
        *TS_PUSH(ts_scratch, marks) = each->mark;
    cuda_set_parked(device, marks);
    control->parking.is_active = true;
    control->parking.seconds = FIRST_LOOK_SECONDS;
    *plan = CUDA_PARKS;
    return NULL;
}

static ts_error is_waiting(const ts_tile *tile, uint32_t warp, bool *answer) {
    ts_call_stack stack;
    TS_TRY(cuda_call_stack(tile, cuda_warp_leader(tile, warp), &stack));
    *answer = false;
    for (uint32_t depth = 0; depth < stack.count; depth++)
        *answer |= cuda_spin_at(stack.pc[depth]).kind || cuda_barrier_behind(stack.pc[depth]) ||
                   cuda_instruction_at(stack.pc[depth]).kind == CUDA_CLUSTER_WAIT;
    return NULL;
}

static ts_error others_only_wait(const cuda_control *control, uint32_t device, bool *answer) {
    ts_tiles tiles;
    *answer = true;
    TS_TRY(cuda_load_modules());
    TS_TRY(cuda_tiles(&tiles));
    TS_EACH (tile, tiles)
        CUDA_EACH_WARP (warp, *tile)
            if (*answer && (*tile)->launch->id.device == device &&
                !cuda_warp_is_frozen(control, *tile, warp))
                TS_TRY(is_waiting(*tile, warp, answer));
    return NULL;
}

static ts_error go_on_parking(cuda_control *control, uint32_t device, cuda_parking_plan *plan) {
    uint32_t sms = 0;
    uint64_t resident = 0, occupancy = 0;
    bool is_stalled = false;
    CUDA_TRY(cuda.sm_count(device, &sms), "count the SMs");
    for (uint32_t sm = 0; sm < sms; sm++) {
        uint64_t warps = 0;
        CUDA_TRY(cuda.valid_warps(device, sm, &warps), "list an SM's warps");
        resident += __builtin_popcountll(warps);
        occupancy = occupancy * 31 + warps;
    }
    if (occupancy != state()->occupancy || !state()->occupancy_time)
        state()->occupancy_time = ts_now();
    state()->occupancy = occupancy;
    if (ts_now() - state()->occupancy_time > STALL_SECONDS)
        TS_TRY(others_only_wait(control, device, &is_stalled));
    control->parking.seconds = TS_MIN(2 * control->parking.seconds, LONGEST_LOOK_SECONDS);
    // Running the others by themselves tells whether they wait for the frozen warps.
    *plan = is_stalled ? CUDA_CANNOT_PARK : CUDA_PARKS;
    if (resident <= state()->frozen_warps)
        *plan = CUDA_ONLY_FROZEN_LEFT;
    return *plan == CUDA_PARKS ? NULL : cuda_end_parking(control);
}

ts_error cuda_plan_parking(cuda_control *control, uint32_t device, const cuda_arming *arming,
                           cuda_parking_plan *plan) {
    *plan = CUDA_CANNOT_PARK;
    if (!cuda_has_agent() || ts_gates->mode() == TS_GATES_OFF || !cuda_list_steerings().count)
        return NULL;
    if (!control->parking.is_active)
        return begin_parking(control, device, arming, plan);
    return device == state()->device ? go_on_parking(control, device, plan) : NULL;
}

// The slots of this SM's parked warps that are like `sample`, and have yet to come back.
static ts_error find_sleepers(const parked_warp *sample, uint64_t *slots) {
    ts_tiles tiles;
    *slots = 0;
    TS_TRY(cuda_read_sm(ts_scratch, state()->device, sample->sm, &tiles));
    TS_EACH (tile, tiles)
        CUDA_EACH_WARP (warp, *tile) {
            const parked_warp *parked = parked_before(*tile, warp);
            uint64_t pc = cuda_warp_pc(*tile, warp);
            if (parked && parked->begin == sample->begin && parked->had_hit == sample->had_hit &&
                pc != parked->begin && pc != parked->end && !cuda_barrier_behind(pc))
                *slots |= 1ULL << (*tile)->warps[warp]->slot;
        }
    return NULL;
}

static ts_error put_back(cuda_control *control, const parked_warp *sample) {
    cuda_traps traps = cuda_no_traps(control, state()->device);
    TS_ON_EXIT(cuda_lift_all, &traps);
    // A warp that had not reached the loop yet must still run nothing of the program.
    TS_TRY(cuda_plant(&traps, sample->end, CUDA_HALT));
    if (sample->had_hit)
        TS_TRY(cuda_plant(&traps, sample->begin, CUDA_HALT));
    for (int round = 0; round < CUDA_SM_WARPS; round++) {
        uint64_t slots;
        TS_TRY(find_sleepers(sample, &slots));
        if (!slots || cuda.resume_until(traps.device, sample->sm, slots,
                                        sample->had_hit ? sample->end : sample->begin))
            break;
    }
    return NULL;
}

// Running any warp wipes out the driver's note of which others have stopped, on every SM.
static ts_error has_other_hits(bool *answer) {
    uint32_t sms = 0;
    *answer = false;
    CUDA_TRY(cuda.sm_count(state()->device, &sms), "count the SMs");
    for (uint32_t sm = 0; sm < sms && !*answer; sm++) {
        uint64_t broken = 0;
        ts_tiles tiles = {0};
        CUDA_TRY(cuda.broken_warps(state()->device, sm, &broken), "find stopped warps");
        TS_TRY(cuda_sm_has_faulted(state()->device, sm, answer));
        if (broken)
            TS_TRY(cuda_read_sm(ts_scratch, state()->device, sm, &tiles));
        TS_EACH (tile, tiles)
            CUDA_EACH_WARP (warp, *tile)
                *answer |= broken >> (*tile)->warps[warp]->slot & 1 && !parked_before(*tile, warp);
    }
    return NULL;
}

ts_error cuda_end_parking(cuda_control *control) {
    if (!control->parking.is_active)
        return NULL;
    control->parking.is_active = false;
    cuda_set_parked(state()->device, (cuda_marked_warps){0});
    TS_TRY(cuda_load_modules());
    TS_TRY(cuda_arm_gates(state()->device, (cuda_arming_options){0}, &(cuda_arming){0}));
    parked_warps samples = {0};
    TS_EACH (each, state()->warps) {
        bool is_new = samples.count < MOST_SMS_PUT_BACK;
        TS_EACH (sample, samples)
            is_new &= sample->sm != each->sm || sample->begin != each->begin ||
                      sample->had_hit != each->had_hit;
        if (is_new)
            *TS_PUSH(ts_scratch, samples) = *each;
    }
    bool must_stay;
    TS_TRY(has_other_hits(&must_stay));
    TS_EACH (sample, samples)
        if (!must_stay)
            TS_TRY(put_back(control, sample));
    return NULL;
}
