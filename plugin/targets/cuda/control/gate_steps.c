#include "targets/cuda/control/gate_steps.h"

#include "targets/cuda/control/events.h"
#include "targets/cuda/control/frozen_steps.h"
#include "targets/cuda/control/frozen_warps.h"
#include "targets/cuda/control/gate_hits.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/reads.h"
#include "targets/cuda/snapshot.h"

// More than the longest way through a gate and its functions.
enum { MOST_MOVES = 2000 };

typedef struct {
    cuda_control *control;
    ts_slot at;
    uint32_t flags;
    uint64_t stepped;
    cuda_result result;
    bool is_over; // The warp has reached a catch or another line, or cannot go on.
} stepping;

static cuda_result step(stepping *job, uint32_t steps) {
    uint64_t stepped = 1ULL << job->at.warp;
    if (job->control->frozen_set)
        job->result = cuda_step_around_frozen(job->control, job->at, job->flags, &stepped);
    else
        job->result = cuda.step_warp(CUDA_LANE_OF(job->at), steps, job->flags, &stepped);
    job->stepped |= stepped;
    job->is_over |= job->control->refusal.happened;
    return job->result;
}

static cuda_result run_until(cuda_control *control, uint32_t device, uint32_t sm, uint64_t warps,
                             uint64_t pc) {
    return control->frozen_set ? cuda_until_around_frozen(control, device, sm, warps, pc)
                               : cuda.resume_until(device, sm, warps, pc);
}

static ts_error stop_for_catch(stepping *job, uint64_t pc) {
    job->is_over = true;
    return cuda_expect_catch_stop(job->control, &(ts_addresses){&pc, 1});
}

// How far a warp in this gate can be run in one go, or 0. Optimised gates have no known end, but
// most of their instructions are in the functions that they call.
static ts_error find_goal(const ts_tile *tile, uint32_t warp, const cuda_gate_place *gate,
                          uint64_t *goal) {
    ts_call_stack stack = {0};
    *goal = gate->at.end;
    if (!*goal)
        TS_TRY(cuda_call_stack(tile, cuda_warp_leader(tile, warp), &stack));
    for (uint32_t depth = 0; depth + 1 < stack.count; depth++) {
        cuda_gate_place frame;
        TS_TRY(cuda_find_gate(stack.pc[depth], &frame));
        if (frame.at.where != TS_IN_GATE_FUNCTION)
            break;
        *goal = stack.pc[depth + 1];
    }
    return NULL;
}

// A warp at a gate's first instruction is not inside it, unless it is `departing`.
static ts_error leave_gates(stepping *job, bool is_departing) {
    uint64_t first = 0, previous = 0;
    for (int moves = 0; moves < MOST_MOVES; moves++) {
        const ts_tile *tile;
        uint32_t warp = 0;
        cuda_gate_place gate;
        cuda_gate_trap trap;
        TS_TRY(cuda_find_warp(job->at, &tile, &warp));
        if (!tile || (job->control->frozen_set && cuda_warp_is_frozen(job->control, tile, warp)))
            return NULL;
        uint64_t pc = cuda_warp_pc(tile, warp);
        first = first ?: pc;
        TS_TRY(cuda_handle_gate_trap(tile, warp, &trap));
        if (trap == CUDA_GATE_CATCH)
            return stop_for_catch(job, pc);
        TS_TRY(cuda_gate_of_thread(tile, cuda_warp_leader(tile, warp), &gate));
        if (gate.at.where == TS_OWN_CODE || pc == gate.at.end)
            return NULL;
        bool is_at_begin = gate.at.where == TS_IN_GATE && gate.at.end && pc == gate.at.begin;
        if (is_at_begin && pc != first && gate.at.kind == TS_SITE_LINE)
            job->is_over = true;
        job->is_over |= cuda_interrupted(&job->control->program);
        if (job->is_over || (is_at_begin && !is_departing))
            return NULL;
        uint64_t goal;
        TS_TRY(find_goal(tile, warp, &gate, &goal));
        // The driver does not run a warp that waits at a barrier, but a step opens the barrier.
        bool has_run =
            goal && pc != previous &&
            !run_until(job->control, job->at.device, job->at.sm, 1ULL << job->at.warp, goal);
        if (!has_run && step(job, 1))
            return NULL;
        job->stepped |= 1ULL << job->at.warp;
        previous = pc;
    }
    return NULL;
}

static ts_error prepare(uint32_t device) {
    return cuda_arm_gates(device, (cuda_arming_options){.lets_lines_pass = true},
                          &(cuda_arming){0});
}

static ts_error step_over_gates(stepping *job, uint32_t steps) {
    TS_TRY(prepare(job->at.device));
    TS_TRY(leave_gates(job, true));
    // cuda-gdb has counted its steps in the gate's code.
    if (job->is_over || job->result || step(job, job->stepped ? 1 : steps))
        return NULL;
    return leave_gates(job, false);
}

static void stop_for(cuda_control *control, ts_error error) {
    if (error)
        cuda_explain_next_stop(control, error->message);
    if (error || cuda_interrupted(&control->program))
        cuda_interrupt_program(&control->program);
}

cuda_result cuda_step_over_gates(cuda_control *control, ts_slot at, uint32_t steps, uint32_t flags,
                                 uint64_t *stepped) {
    stepping job = {control, at, flags};
    stop_for(control, step_over_gates(&job, steps));
    *stepped = job.stepped | 1ULL << at.warp;
    return job.result;
}

cuda_result cuda_until_over_gates(cuda_control *control, uint32_t device, uint32_t sm,
                                  uint64_t warps, uint64_t pc) {
    cuda_gate_place goal;
    // After a refusal cuda-gdb steps instead.
    if (prepare(device) || cuda_find_gate(pc, &goal))
        return CUDA_RESUME_NOT_POSSIBLE;
    if (goal.at.where == TS_IN_GATE && goal.at.end && pc != goal.at.begin)
        pc = goal.at.end;
    cuda_result result = run_until(control, device, sm, warps, pc);
    if (!result)
        TS_EACH_BIT (warp, warps)
            stop_for(control, leave_gates(&(stepping){control, {device, sm, warp}}, false));
    return result;
}
