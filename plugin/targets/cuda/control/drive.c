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
//
// In a pipeline, warps wait for each other in every round of their main loops. There a warp parks
// at each checkpoint (checkpoints.h), so that all go round in step, and passes repeat for as long
// as main loops reach new states. A wait that has ended looks the same as one that has not until
// the warp runs again, so a stall needs several idle passes.
#include "targets/cuda/control/drive.h"

#include "base/system.h"
#include "targets/cuda/control/gate_hits.h"
#include "targets/cuda/control/held_warps.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

static const double LOOP_GATE_SECONDS = 0.25, TIMEOUTS_OF_A_BUSY_LOOP = 5;
// After so many idle passes, held warps try a barrier that may be shut, and the drive gives up.
enum { IDLE_BEFORE_CHANCE = 3, IDLE_BEFORE_STALL = 4 };

// One SM in one pass. Masks are by slot.
typedef struct {
    cuda_drive *drive;
    uint32_t sm;
    uint64_t until;
    const cuda_trap *approached; // This round brings warps from its place to its address.
    uint64_t parked;             // These wait for other warps, and rest until the next pass.
    bool one_at_a_time;
    uint64_t suspects; // The driver has refused some of these, so each is tried alone.
    double began;
    ts_arena *memory;
    ts_tiles tiles;
} pass;

ts_error cuda_guard_loops(cuda_drive *drive, const ts_tile *tile) {
    TS_TRY(cuda_survey_tile(&drive->guards, tile));
    return cuda_plant_guards(&drive->guards, &drive->traps);
}

static ts_error record_visit(cuda_drive *drive, const ts_tile *tile, uint32_t warp,
                             cuda_recurrence *seen) {
    // A pipeline often counts its rounds in uniform registers alone.
    return cuda_record_visit(&drive->visits, tile, warp, drive->guards.uses_checkpoints, seen);
}

bool cuda_is_at_cluster_barrier(uint64_t pc) {
    return cuda_instruction_at(pc).kind == CUDA_CLUSTER_WAIT ||
           cuda_instruction_at(pc - CUDA_INSTRUCTION_SIZE).kind == CUDA_CLUSTER_WAIT;
}

cuda_hindrance cuda_hindrance_of(cuda_drive *drive, const ts_tile *tile, uint32_t warp) {
    uint64_t pc = cuda_warp_pc(tile, warp);
    const cuda_checkpoint *at = cuda_checkpoint_in_use(&drive->guards, pc);
    if (cuda_visit_of(&drive->visits, tile, warp)->is_blocked)
        return cuda_is_at_cluster_barrier(pc) ? CUDA_AT_CLUSTER_BARRIER : CUDA_CANNOT_RUN;
    if (at && at->kind == CUDA_TILE_BARRIER)
        return CUDA_HELD_AT_BARRIER;
    return at && at->kind == CUDA_MBARRIER_LOOP ? CUDA_AWAITS_MBARRIER : CUDA_SPINS;
}

static void note_progress(cuda_drive *drive) {
    drive->any_change = drive->has_advanced = true;
    drive->last_progress = ts_now();
    drive->progress++;
}

static void set_aside(pass *state, const ts_tile *tile, uint32_t warp) {
    cuda_drive *drive = state->drive;
    state->parked |= 1ULL << tile->warps[warp]->slot;
    drive->any_waiting = true;
    // A loop explains a stall better than the barrier at which the other warps wait for it.
    if (!drive->waiting_pc || cuda_trap_at(&drive->traps, cuda_warp_pc(tile, warp)))
        drive->waiting_pc = cuda_warp_pc(tile, warp);
}

static void park(pass *state, const ts_tile *tile, uint32_t warp, cuda_recurrence seen) {
    cuda_drive *drive = state->drive;
    cuda_visit *visit = cuda_visit_of(&drive->visits, tile, warp);
    set_aside(state, tile, warp);
    drive->any_change |= seen == CUDA_CHANGED;
    if (seen == CUDA_FIRST_VISIT)
        note_progress(drive);
    // A warp that parks here twice with no progress between has only gone round its wait.
    drive->has_advanced |= visit->progress != drive->progress;
    visit->progress = drive->progress;
    visit->is_blocked = false;
}

static ts_error park_blocked(pass *state, const ts_tile *tile, uint32_t warp) {
    cuda_drive *drive = state->drive;
    cuda_recurrence seen;
    TS_TRY(record_visit(drive, tile, warp, &seen));
    park(state, tile, warp, seen);
    cuda_visit *visit = cuda_visit_of(&drive->visits, tile, warp);
    visit->is_blocked = true;
    visit->cluster_chances = drive->cluster_chances;
    return NULL;
}

static ts_error reach_checkpoint(pass *state, const ts_tile *tile, uint32_t warp,
                                 cuda_checkpoint_kind kind) {
    cuda_drive *drive = state->drive;
    cuda_recurrence seen;
    if (kind == CUDA_TILE_BARRIER || !drive->wants(drive, tile, warp))
        return NULL;
    TS_TRY(record_visit(drive, tile, warp, &seen));
    bool has_passed = kind == CUDA_PAST_CLUSTER_BARRIER;
    bool works =
        kind == CUDA_MAIN_LOOP || (has_passed && !drive->guards.checkpoints.polls_with_cluster);
    if (works && cuda_is_new_state(&drive->visits, tile, warp))
        note_progress(drive);
    drive->cluster_chances += has_passed;
    park(state, tile, warp, seen);
    return NULL;
}

// Not NULL while the warp has yet to leave the breakpoint on which it began.
static void **departure_of(cuda_drive *drive, const ts_tile *tile, uint32_t warp) {
    uint64_t key[] = {tile->launch->id.grid, tile->index, warp};
    return ts_map_at(ts_scratch, &drive->departing, key, sizeof key);
}

static void end_with(cuda_drive *drive, ts_outcome outcome, const ts_tile *tile, uint32_t warp) {
    drive->outcome = outcome;
    drive->stopped_threads.warp[warp] |= tile->active.warp[warp];
}

static void check_busy_loop(const pass *state, uint64_t pc) {
    cuda_drive *drive = state->drive;
    // With checkpoints, only a loop that keeps a pass from ending is a busy one.
    double since = TS_MAX(drive->last_progress, drive->guards.uses_checkpoints ? state->began : 0);
    double seconds = TIMEOUTS_OF_A_BUSY_LOOP * drive->timeout_seconds;
    if (ts_now() - since <= seconds)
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
        check_busy_loop(state, pc);
    if (gate == CUDA_GATE_CATCH) {
        end_with(drive, TS_BREAKPOINT, tile, warp);
        return cuda_expect_catch_stop(drive->control, &(ts_addresses){&pc, 1});
    }
    cuda_trap *trap = cuda_trap_at(&drive->traps, pc);
    bool is_users = cuda_is_inserted(drive->traps.inserted, drive->traps.device, pc) ||
                    (trap && trap->kind == CUDA_USER);
    const cuda_checkpoint *checkpoint = cuda_checkpoint_in_use(&drive->guards, pc);
    cuda_recurrence seen = CUDA_FIRST_VISIT;
    drive->trapped_warps++;
    // With no trap there, the warp has run a breakpoint instruction of the program's own.
    const cuda_trap *ahead = cuda_trap_ahead(&drive->traps, pc);
    if (is_users || (!trap && !gate && pc != state->until && !(ahead && ahead->place == pc))) {
        // A warp that was stepped onto a breakpoint hits it without moving.
        void **departure = departure_of(drive, tile, warp);
        if (*departure)
            TS_TRY(record_visit(drive, tile, warp, &seen));
        if (seen != CUDA_SAME_AS_BEFORE)
            end_with(drive, TS_BREAKPOINT, tile, warp);
        *departure = NULL;
    } else if (checkpoint) {
        TS_TRY(reach_checkpoint(state, tile, warp, checkpoint->kind));
    } else if (trap && (trap->kind == CUDA_POLL_GUARD || trap->kind == CUDA_TRIAL_GUARD)) {
        TS_TRY(record_visit(drive, tile, warp, &seen));
        if (trap->kind == CUDA_POLL_GUARD || seen == CUDA_SAME_AS_BEFORE)
            park(state, tile, warp, seen);
        else if (seen == CUDA_CHANGED)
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
        CUDA_EACH_WARP (warp, *tile) {
            uint64_t pc = cuda_warp_pc(*tile, warp);
            if (cuda_barrier_behind(pc) ||
                (state->drive->guards.uses_checkpoints && cuda_is_at_cluster_barrier(pc)))
                waiters |= warps & 1ULL << (*tile)->warps[warp]->slot;
        }
    // In a pipeline, many a warp stands just past a barrier without having waited there.
    if (state->drive->guards.uses_checkpoints && warps & (warps - 1)) {
        state->suspects = waiters ?: warps;
        return NULL;
    }
    if (warps & (warps - 1) && (!waiters || waiters == warps)) {
        state->one_at_a_time = true; // Only the driver knows which of them still wait.
        return NULL;
    }
    TS_EACH (tile, state->tiles)
        CUDA_EACH_WARP (warp, *tile)
            if ((waiters ?: warps) >> (*tile)->warps[warp]->slot & 1)
                TS_TRY(park_blocked(state, *tile, warp));
    return NULL;
}

static ts_error resume(const pass *state, uint64_t warps, cuda_result *result) {
    const cuda_traps *traps = &state->drive->traps;
    if (!state->approached) {
        *result = cuda.resume_until(traps->device, state->sm, warps, state->until);
        return NULL;
    }
    cuda_trap trap = *state->approached;
    TS_TRY(cuda_change_trap(traps, trap.address, CUDA_LIFTED));
    *result = cuda.resume_until(traps->device, state->sm, warps, trap.address);
    return cuda_change_trap(traps, trap.address, trap.kind);
}

// The driver returns when one warp traps or, after a while, when none of them can run.
static ts_error run_round(pass *state, uint64_t warps) {
    cuda_drive *drive = state->drive;
    uint64_t broken = 0;
    cuda_result result;
    TS_TRY(resume(state, warps, &result));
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
            // One that was stopped as it got there would not be stopped there again.
            bool has_come = state->approached && warps & bit &&
                            cuda_warp_pc(*tile, warp) == state->approached->address;
            if (broken & bit || has_come)
                TS_TRY(handle_trap(state, *tile, warp));
            else if (!broken && warps & bit && drive->wants(drive, *tile, warp))
                TS_TRY(park_blocked(state, *tile, warp));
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
        bool is_alone = state->one_at_a_time || inside & state->suspects;
        TS_TRY(run_round(state, is_alone ? inside & -inside : inside));
        state->until = goal;
    }
    return NULL;
}

// Trying a cluster barrier that is shut costs ten rounds' time, so each chance gets one try.
static void rest_at_cluster_barrier(pass *state, uint64_t warps) {
    cuda_drive *drive = state->drive;
    TS_EACH (tile, state->tiles)
        CUDA_EACH_WARP (warp, *tile) {
            const cuda_visit *visit = cuda_visit_of(&drive->visits, *tile, warp);
            if (warps >> (*tile)->warps[warp]->slot & 1 && visit->is_blocked &&
                visit->cluster_chances == drive->cluster_chances &&
                cuda_is_at_cluster_barrier(cuda_warp_pc(*tile, warp)))
                set_aside(state, *tile, warp);
        }
}

static ts_error park_held(pass *state, uint64_t warps, bool are_refused) {
    TS_EACH (tile, state->tiles)
        CUDA_EACH_WARP (warp, *tile) {
            if (!(warps >> (*tile)->warps[warp]->slot & 1))
                continue;
            if (are_refused)
                TS_TRY(park_blocked(state, *tile, warp));
            else
                set_aside(state, *tile, warp);
        }
    return NULL;
}

static ts_error release_or_park(pass *state, uint64_t held) {
    cuda_drive *drive = state->drive;
    uint64_t released;
    cuda_holding holding = {held, state->parked, drive->idle_passes >= IDLE_BEFORE_CHANCE};
    TS_TRY(cuda_choose_release(&drive->guards.checkpoints, state->tiles, holding, &released));
    if (!released)
        return park_held(state, held, false);
    ts_addresses lifted =
        cuda_lift_holds(&drive->guards.checkpoints, &drive->traps, state->tiles, released);
    state->suspects = 0;
    TS_TRY(run_round(state, released));
    TS_EACH (address, lifted)
        TS_TRY(cuda_change_trap(&drive->traps, *address, CUDA_HOLD));
    // The driver has refused some of them, and the others would only be left waiting too.
    return state->suspects ? park_held(state, released, true) : NULL;
}

// Those of the warps that are on the way from one trap's place to its address, and that trap.
static uint64_t find_approaching(const pass *state, uint64_t warps, const cuda_trap **trap) {
    uint64_t found = 0;
    TS_EACH (tile, state->tiles)
        CUDA_EACH_WARP (warp, *tile) {
            uint64_t bit = warps & 1ULL << (*tile)->warps[warp]->slot;
            const cuda_trap *ahead =
                bit ? cuda_trap_ahead(&state->drive->traps, cuda_warp_pc(*tile, warp)) : NULL;
            if (ahead && (!found || ahead == *trap)) {
                *trap = ahead;
                found |= bit;
            }
        }
    return found;
}

static ts_error run_next_round(pass *state, uint64_t warps) {
    const cuda_drive *drive = state->drive;
    const cuda_trap *ahead = NULL;
    uint64_t held = 0;
    warps = find_approaching(state, warps, &ahead) ?: warps;
    if (drive->guards.uses_checkpoints && drive->guards.checkpoints.has_mbarriers && !ahead)
        held = cuda_held_warps(&drive->guards.checkpoints, state->tiles, warps);
    if (held == warps)
        return release_or_park(state, held);
    warps &= ~held;
    uint64_t suspects = warps & state->suspects;
    if (suspects) {
        warps = suspects & -suspects;
        state->suspects &= ~warps;
    }
    state->approached = ahead;
    ts_error error = run_round(state, state->one_at_a_time ? warps & -warps : warps);
    state->approached = NULL;
    return error;
}

ts_error cuda_drive_sm(cuda_drive *drive, uint32_t sm, uint64_t until) {
    pass state = {drive, sm, until, .began = ts_now(), .memory = ts_arena_child(ts_scratch)};
    TS_TRY(look(&state));
    if (drive->is_users && !drive->are_gates_set && cuda_gates_may_trap())
        TS_TRY(finish_gates(&state));
    size_t remaining, before = 0;
    if (drive->guards.uses_checkpoints)
        rest_at_cluster_barrier(&state, wanted_warps(&state, &remaining));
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
        TS_TRY(run_next_round(&state, warps));
    }
    ts_arena_clear(state.memory);
    return NULL;
}

bool cuda_drive_again(cuda_drive *drive) {
    if (drive->outcome != TS_REACHED || !drive->any_waiting)
        return false;
    drive->idle_passes = drive->has_advanced ? 0 : drive->idle_passes + 1;
    drive->cluster_chances += !drive->has_advanced;
    bool may_give_up = !drive->guards.uses_checkpoints || drive->idle_passes >= IDLE_BEFORE_STALL;
    drive->timed_out = may_give_up && drive->any_change &&
                       ts_now() - drive->last_progress > drive->timeout_seconds;
    if ((may_give_up && !drive->any_change) || drive->timed_out) {
        drive->outcome = TS_NO_PROGRESS;
        return false;
    }
    drive->any_waiting = drive->any_change = drive->has_advanced = false;
    drive->waiting_pc = 0;
    return true;
}

ts_error cuda_note_departures(cuda_drive *drive, const ts_tile *tile,
                              const ts_addresses *addresses) {
    CUDA_EACH_WARP (warp, tile)
        if (ts_addresses_have(addresses, cuda_warp_pc(tile, warp))) {
            cuda_recurrence seen;
            TS_TRY(record_visit(drive, tile, warp, &seen));
            *departure_of(drive, tile, warp) = drive;
        }
    return NULL;
}
