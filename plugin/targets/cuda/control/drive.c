// resume_until runs the chosen warps of one SM until the first of them stops. It cannot be
// interrupted, and never returns while a warp spins, so a trap guards the back edge of each loop.
//
// A round is one such call and a look at the SM. A warp that may be waiting, at a guard or at a
// barrier, is parked for the rest of the pass, so that the warps that it waits for get their turn.
// A pass ends when every wanted warp is parked or none is left. Passes repeat while the registers
// of some parked warp have changed since its last visit, until the timeout.
//
// A loop that changes its registers loses its guard. In gated code its own gate then traps now and
// then, so that even an endless one can be interrupted, and is given up after several timeouts.
#include "targets/cuda/control/drive.h"

#include "base/system.h"
#include "targets/cuda/control/gate_hits.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

#include <string.h>

static const double LOOP_GATE_SECONDS = 0.25, TIMEOUTS_OF_A_BUSY_LOOP = 5;

// What a warp held when it last stopped at some address.
typedef struct {
    uint32_t lanes, registers[CUDA_REGISTERS];
} fingerprint;

typedef enum { FIRST_VISIT, SAME_AS_BEFORE, CHANGED } recurrence;

// One SM in one pass. Masks are by slot.
typedef struct {
    cuda_drive *drive;
    uint32_t sm;
    uint64_t until;
    uint64_t parked; // These wait for other warps, and rest until the next pass.
    bool one_at_a_time;
    ts_arena *memory;
    ts_tiles tiles;
} pass;

// Code that could not be looked up would pass for code with no loops.
static ts_error survey_code(cuda_drive *drive, uint64_t pc) {
    const cuda_function *function;
    TS_TRY(cuda_find_function(pc, &function));
    cuda_survey_code(&drive->survey, pc);
    return NULL;
}

ts_error cuda_guard_loops(cuda_drive *drive, const ts_tile *tile) {
    size_t known = drive->survey.loops.count;
    TS_TRY(survey_code(drive, tile->launch->entry));
    CUDA_EACH_WARP (warp, tile)
        TS_TRY(survey_code(drive, cuda_warp_pc(tile, warp)));
    for (; known < drive->survey.loops.count; known++) {
        cuda_loop loop = drive->survey.loops.items[known];
        TS_TRY(cuda_plant(&drive->traps, loop.back_edge,
                          loop.polls ? CUDA_POLL_GUARD : CUDA_TRIAL_GUARD));
    }
    return NULL;
}

static ts_error record_visit(cuda_drive *drive, const ts_tile *tile, uint32_t warp,
                             recurrence *seen) {
    ts_slot slot = ts_thread_slot(tile, cuda_warp_leader(tile, warp));
    fingerprint now = {.lanes = tile->active.warp[warp]};
    cuda_warp_resources resources;
    CUDA_TRY(cuda.warp_resources(CUDA_WARP_OF(slot), &resources), "read a warp");
    uint32_t count = TS_MIN(resources.registers, CUDA_ZERO_REGISTER);
    CUDA_TRY(cuda.read_registers(CUDA_LANE_OF(slot), 0, count, now.registers), "read registers");
    uint64_t key[] = {tile->launch->id.grid, tile->index, warp, cuda_warp_pc(tile, warp)};
    fingerprint **before = (fingerprint **)ts_map_at(ts_scratch, &drive->visits, key, sizeof key);
    if (!*before) {
        *before = ts_copy(ts_scratch, &now, sizeof now);
        *seen = FIRST_VISIT;
        return NULL;
    }
    *seen = memcmp(*before, &now, sizeof now) ? CHANGED : SAME_AS_BEFORE;
    **before = now;
    return NULL;
}

static void note_progress(cuda_drive *drive) {
    drive->any_change = true;
    drive->last_progress = ts_now();
}

static void park(pass *state, const ts_tile *tile, uint32_t warp, recurrence seen) {
    cuda_drive *drive = state->drive;
    state->parked |= 1ULL << tile->warps[warp]->slot;
    drive->any_waiting = true;
    drive->any_change |= seen == CHANGED;
    if (seen == FIRST_VISIT)
        note_progress(drive);
    // A loop explains a stall better than the barrier at which the other warps wait for it.
    if (!drive->waiting_pc || cuda_trap_at(&drive->traps, cuda_warp_pc(tile, warp)))
        drive->waiting_pc = cuda_warp_pc(tile, warp);
}

static ts_error visit_and_park(pass *state, const ts_tile *tile, uint32_t warp) {
    recurrence seen = FIRST_VISIT;
    TS_TRY(record_visit(state->drive, tile, warp, &seen));
    park(state, tile, warp, seen);
    return NULL;
}

static void end_with(cuda_drive *drive, ts_outcome outcome, const ts_tile *tile, uint32_t warp) {
    drive->outcome = outcome;
    drive->stopped_threads.warp[warp] |= tile->active.warp[warp];
}

static void check_busy_loop(cuda_drive *drive, uint64_t pc) {
    double seconds = TIMEOUTS_OF_A_BUSY_LOOP * drive->timeout_seconds;
    if (ts_now() - drive->last_progress <= seconds)
        return;
    drive->outcome = TS_NO_PROGRESS;
    drive->waiting_pc = pc;
    drive->loop_seconds = seconds;
}

static ts_error handle_trap(pass *state, const ts_tile *tile, uint32_t warp) {
    cuda_drive *drive = state->drive;
    uint64_t pc = cuda_warp_pc(tile, warp);
    cuda_gate_trap gate;
    TS_TRY(cuda_handle_gate_trap(tile, warp, &gate));
    drive->are_gates_set &= gate == CUDA_NO_GATE_TRAP;
    if (gate == CUDA_GATE_TIMER)
        check_busy_loop(drive, pc);
    if (gate == CUDA_GATE_CATCH) {
        end_with(drive, TS_BREAKPOINT, tile, warp);
        return cuda_expect_catch_stop(drive->control, &(ts_addresses){&pc, 1});
    }
    cuda_trap *trap = cuda_trap_at(&drive->traps, pc);
    bool is_users = cuda_is_inserted(drive->traps.inserted, drive->traps.device, pc) ||
                    (trap && trap->kind == CUDA_USER);
    recurrence seen = FIRST_VISIT;
    // With no trap there, the warp has run a breakpoint instruction of the program's own.
    if (is_users || (!trap && !gate && pc != state->until)) {
        // A warp that was stepped onto a breakpoint hits it without moving.
        if (drive->departing >> warp & 1)
            TS_TRY(record_visit(drive, tile, warp, &seen));
        if (seen != SAME_AS_BEFORE)
            end_with(drive, TS_BREAKPOINT, tile, warp);
        drive->departing &= ~(1U << warp);
    } else if (trap && (trap->kind == CUDA_POLL_GUARD || trap->kind == CUDA_TRIAL_GUARD)) {
        TS_TRY(record_visit(drive, tile, warp, &seen));
        if (trap->kind == CUDA_POLL_GUARD || seen == SAME_AS_BEFORE)
            park(state, tile, warp, seen);
        else if (seen == CHANGED)
            cuda_lift(&drive->traps, trap);
    }
    return NULL;
}

static ts_error check_for_fault(pass *state) {
    uint32_t device = state->drive->traps.device;
    bool has_faulted = false;
    TS_TRY(cuda_sm_has_faulted(device, state->sm, &has_faulted));
    if (!has_faulted)
        return NULL;
    TS_EACH (tile, state->tiles)
        CUDA_EACH_WARP (warp, *tile) {
            cuda_warp_state now;
            if (!cuda.warp_state(device, state->sm, (*tile)->warps[warp]->slot, &now) &&
                now.has_error_pc)
                end_with(state->drive, TS_FAULT, *tile, warp);
        }
    state->drive->outcome = TS_FAULT;
    return NULL;
}

static ts_error look(pass *state) {
    ts_arena_clear(state->memory);
    return cuda_read_sm(state->memory, state->drive->traps.device, state->sm, &state->tiles);
}

static uint64_t wanted_warps(const pass *state, size_t *count) {
    uint64_t wanted = 0;
    TS_EACH (tile, state->tiles)
        CUDA_EACH_WARP (warp, *tile)
            if (state->drive->wants(state->drive, *tile, warp))
                wanted |= 1ULL << (*tile)->warps[warp]->slot;
    *count = __builtin_popcountll(wanted);
    return wanted & ~state->parked;
}

// The driver refuses a call that includes a warp which was left waiting at a barrier.
static ts_error set_waiters_aside(pass *state, uint64_t warps) {
    uint64_t waiters = 0;
    TS_EACH (tile, state->tiles)
        CUDA_EACH_WARP (warp, *tile)
            if (cuda_barrier_behind(cuda_warp_pc(*tile, warp)))
                waiters |= warps & 1ULL << (*tile)->warps[warp]->slot;
    if (warps & (warps - 1) && (!waiters || waiters == warps)) {
        state->one_at_a_time = true; // Only the driver knows which of them still wait.
        return NULL;
    }
    TS_EACH (tile, state->tiles)
        CUDA_EACH_WARP (warp, *tile)
            if ((waiters ?: warps) >> (*tile)->warps[warp]->slot & 1)
                TS_TRY(visit_and_park(state, *tile, warp));
    return NULL;
}

// The driver returns when one warp traps or, after a while, when none of them can run.
static ts_error run_round(pass *state, uint64_t warps) {
    cuda_drive *drive = state->drive;
    uint64_t broken = 0;
    cuda_result result = cuda.resume_until(drive->traps.device, state->sm, warps, state->until);
    if (result == CUDA_RESUME_NOT_POSSIBLE)
        return set_waiters_aside(state, warps);
    state->one_at_a_time = false;
    drive->control->motions++;
    TS_TRY(look(state));
    TS_TRY(check_for_fault(state));
    if (drive->outcome == TS_FAULT)
        return NULL;
    CUDA_TRY(result, "run warps");
    CUDA_TRY(cuda.broken_warps(drive->traps.device, state->sm, &broken), "find stopped warps");
    TS_EACH (tile, state->tiles)
        CUDA_EACH_WARP (warp, *tile) {
            uint64_t bit = 1ULL << (*tile)->warps[warp]->slot;
            if (broken & bit)
                TS_TRY(handle_trap(state, *tile, warp));
            else if (!broken && warps & bit && drive->wants(drive, *tile, warp))
                TS_TRY(visit_and_park(state, *tile, warp));
        }
    return NULL;
}

// The driver would not move a warp that stands at `until`, so a breakpoint takes over there.
static ts_error choose_until(pass *state, uint64_t warps) {
    TS_EACH (tile, state->tiles)
        CUDA_EACH_WARP (warp, *tile)
            if (warps >> (*tile)->warps[warp]->slot & 1 &&
                cuda_warp_pc(*tile, warp) == state->until) {
                TS_TRY(cuda_plant(&state->drive->traps, state->until, CUDA_HALT));
                state->until = 0;
            }
    TS_EACH (tile, state->tiles)
        state->until = state->until ?: cuda_dead_end((*tile)->launch->entry);
    return state->until
               ? NULL
               : ts_errorf("Cannot read the kernel's code, so its warps cannot be run safely.");
}

static ts_error set_gates(cuda_drive *drive) {
    if (drive->are_gates_set || !drive->control->has_gated_code)
        return NULL;
    drive->are_gates_set = true;
    drive->last_progress = drive->last_progress ?: ts_now();
    cuda_arming_options options = {drive->is_users, true, LOOP_GATE_SECONDS};
    return cuda_arm_gates(drive->traps.device, options, &(cuda_arming){0});
}

// Those of these warps that are in one gate, short of its trap, and that gate.
static ts_error find_in_one_gate(const pass *state, uint64_t warps, uint64_t *inside,
                                 ts_gate_position *found) {
    *inside = 0;
    TS_EACH (tile, state->tiles)
        CUDA_EACH_WARP (warp, *tile) {
            uint64_t bit = 1ULL << (*tile)->warps[warp]->slot, pc = cuda_warp_pc(*tile, warp);
            cuda_gate_place gate;
            if (!(warps & bit) || cuda_barrier_behind(pc))
                continue;
            TS_TRY(cuda_gate_of_thread(*tile, cuda_warp_leader(*tile, warp), &gate));
            if (gate.at.where != TS_IN_GATE || !gate.at.end || pc == gate.at.begin ||
                pc == gate.at.end || gate.at.is_after_trap ||
                (*inside && gate.at.end != found->end))
                continue;
            *found = gate.at;
            *inside |= bit;
        }
    return NULL;
}

// A warp that has passed an armed gate's test will still trap. That would end a round while others
// wait at a barrier, and the driver would never run those again. So such warps go first, alone.
static ts_error finish_gates(pass *state) {
    cuda_drive *drive = state->drive;
    for (int round = 0; round < 2 * CUDA_SM_WARPS && drive->outcome == TS_REACHED; round++) {
        size_t count;
        uint64_t inside, goal = state->until;
        ts_gate_position gate = {0};
        TS_TRY(find_in_one_gate(state, wanted_warps(state, &count), &inside, &gate));
        if (!inside || cuda_interrupted(&drive->control->program))
            break;
        if (goal == gate.begin) { // A line gate jumps back there after its trap.
            TS_TRY(cuda_plant(&drive->traps, goal, CUDA_HALT));
            goal = 0;
        }
        TS_TRY(set_gates(drive));
        state->until = gate.end;
        TS_TRY(run_round(state, state->one_at_a_time ? inside & -inside : inside));
        state->until = goal;
    }
    return NULL;
}

ts_error cuda_drive_sm(cuda_drive *drive, uint32_t sm, uint64_t until) {
    pass state = {drive, sm, until, .memory = ts_arena_child(ts_scratch)};
    TS_TRY(look(&state));
    if (drive->is_users && !drive->are_gates_set && cuda_gates_may_trap())
        TS_TRY(finish_gates(&state));
    size_t remaining, before = 0;
    for (uint64_t warps; drive->outcome == TS_REACHED; before = remaining) {
        warps = wanted_warps(&state, &remaining);
        if (remaining < before)
            note_progress(drive);
        if (!warps)
            break;
        if (cuda_interrupted(&drive->control->program)) {
            drive->outcome = TS_INTERRUPTED;
            break;
        }
        TS_TRY(set_gates(drive));
        TS_TRY(choose_until(&state, warps));
        TS_TRY(run_round(&state, state.one_at_a_time ? warps & -warps : warps));
    }
    ts_arena_clear(state.memory);
    return NULL;
}

bool cuda_drive_again(cuda_drive *drive) {
    if (drive->outcome != TS_REACHED || !drive->any_waiting)
        return false;
    drive->timed_out =
        drive->any_change && ts_now() - drive->last_progress > drive->timeout_seconds;
    if (!drive->any_change || drive->timed_out) {
        drive->outcome = TS_NO_PROGRESS;
        return false;
    }
    drive->any_waiting = drive->any_change = false;
    drive->waiting_pc = 0;
    return true;
}

ts_error cuda_note_departures(cuda_drive *drive, const ts_tile *tile,
                              const ts_addresses *addresses) {
    CUDA_EACH_WARP (warp, tile)
        if (ts_addresses_have(addresses, cuda_warp_pc(tile, warp))) {
            recurrence seen;
            TS_TRY(record_visit(drive, tile, warp, &seen));
            drive->departing |= 1U << warp;
        }
    return NULL;
}
