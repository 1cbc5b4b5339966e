// Chooses how to reach the GPU, and what can be done with it.
#include "targets/cuda/target.h"

#include "targets/cuda/barriers.h"
#include "targets/cuda/control/events.h"
#include "targets/cuda/control/frozen_steps.h"
#include "targets/cuda/control/gate_hits.h"
#include "targets/cuda/control/hits.h"
#include "targets/cuda/control/resume.h"
#include "targets/cuda/control/step_over.h"
#include "targets/cuda/control/tile_run.h"
#include "targets/cuda/control/wrappers.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/effects.h"
#include "targets/cuda/faults.h"
#include "targets/cuda/gates/launch_numbers.h"
#include "targets/cuda/gates/ring.h"
#include "targets/cuda/listed.h"
#include "targets/cuda/loops.h"
#include "targets/cuda/mbarriers.h"
#include "targets/cuda/reads.h"
#include "targets/cuda/room.h"
#include "targets/cuda/sass.h"
#include "targets/cuda/snapshot.h"
#include "targets/cuda/spaces.h"
#include "targets/cuda/variables.h"

static ts_error function_at(uint64_t pc, uint64_t *start, uint64_t *end, uint32_t *step) {
    const cuda_function *function;
    TS_TRY(cuda_find_function(pc, &function));
    if (!function)
        return ts_fail(TS_ERROR_NOT_FOUND, "There is no GPU code at %#lx.", pc);
    *start = function->start;
    *end = cuda_dead_end(pc) ?: function->end; // Only padding follows it.
    *step = CUDA_INSTRUCTION_SIZE;
    return NULL;
}

static ts_error spin_at(uint64_t pc, ts_spin *answer) {
    *answer = cuda_spin_at(pc);
    return NULL;
}

static ts_error flow_at(uint64_t pc, ts_flow *answer) {
    *answer = cuda_flow_at(pc);
    return NULL;
}

static ts_error has_pending_interrupt(bool *answer) {
    if (ts_host->forward_interrupt)
        TS_TRY(ts_host->forward_interrupt());
    *answer = cuda_interrupted(&cuda_this_control()->program);
    return NULL;
}

static ts_error run_tile(ts_tile_run *tile_run) {
    cuda_install_wrappers(cuda_this_control(), false);
    return cuda_run_tile(tile_run);
}

static ts_error freeze(const ts_frozen_set *frozen_set) {
    cuda_control *control = cuda_this_control();
    if (frozen_set)
        cuda_install_wrappers(control, false);
    else
        cuda_cancel_interrupt(&control->program);
    control->frozen_set = frozen_set;
    return NULL;
}

static void note_program(const ts_host_state *state) {
    cuda_program *program = &cuda_this_control()->program;
    program->pid = state->pid;
    program->is_remote = state->is_remote;
}

ts_error cuda_open(const ts_host_state *state, ts_target_ops *target) {
    if (!state->has_program)
        return ts_errorf(
            "There is no program to look at. Start one with `run`, or open a dump with "
            "`target cudacore FILE`.");
    if (!state->has_devices)
        return ts_fail(
            TS_ERROR_NO_GPU_YET,
            "The program is not using a GPU yet. Set a breakpoint in a kernel, and continue.");
    TS_TRY(cuda_load_modules());
    ts_error unknown = cuda_link();
    if (unknown) {
        cuda_open_listed(target);
        target->cannot_run =
            ts_errorf("Tilescope cannot move tiles in this cuda-gdb, because %s. Use cuda-gdb 12.9 "
                      "to 13.2, with a driver for CUDA 12.9 or later.",
                      ts_message(unknown));
    } else {
        *target = (ts_target_ops){
            .tiles = cuda_tiles,
            .find_tile = cuda_find_tile,
            .thread_in = cuda_thread_in,
            .call_stack = cuda_call_stack,
            .locate = cuda_locate_variable,
            .read_variable = cuda_read_located,
            .gather = cuda_gather,
            .has_pending_interrupt = has_pending_interrupt,
            .hits = cuda_hits,
            .caught = cuda_caught,
            .note_match = cuda_note_match,
            .launch_number = cuda_launch_number,
            .queue_of = cuda_queue_of,
            .faults = cuda_faults,
            .awaited_mbarrier = cuda_awaited_mbarrier,
            .read_mbarrier = cuda_read_mbarrier,
            .mbarrier_sites = cuda_mbarrier_sites,
            .needs_warpgroup = cuda_needs_warpgroup,
            .register_count = cuda_register_count,
            .locate_register = cuda_locate_named_register,
            .read = cuda_read,
            .survey = cuda_survey_memory,
            .run_tile = run_tile,
            .freeze = freeze,
        };
        if (state->is_dump)
            cuda_guard_dump_reads();
        note_program(state);
        TS_TRY(cuda_begin_snapshot(state->is_dump));
    }
    // These need only the code, which is in files.
    target->waits = cuda_waits;
    target->effects = cuda_effects;
    target->spin_at = spin_at;
    target->flow_at = flow_at;
    target->function_at = function_at;
    if (state->is_dump)
        target->cannot_run =
            ts_errorf("A core dump cannot run. Start the program with `run` to move or freeze "
                      "its tiles.");
    return NULL;
}

ts_error cuda_after_stop(ts_stop_news *news) {
    cuda_control *control = cuda_this_control();
    cuda_note_host_stop(control);
    control->has_unannounced_hit = false;
    TS_TRY(cuda_end_frozen_steps(control));
    news->explanation = cuda_take_explanation(control);
    return NULL;
}

// Without the wrappers a tile breakpoint is slower, but misses nothing, so nothing here is an
// error.
void cuda_use_break_filter(const ts_break_filter *break_filter) {
    ts_host_state state;
    ts_gate_requests requests;
    cuda_control *control = cuda_this_control();
    control->break_filter = break_filter;
    control->has_agent = cuda_has_agent();
    control->has_gated_code = cuda_build_numbered(1);
    if (control->has_agent && !ts_gates->requests(&requests))
        cuda_instruct_agent(&requests);
    if (ts_host->state(&state) || !state.has_program || !state.has_devices || state.is_dump ||
        cuda_link())
        return;
    cuda_follow_readings();
    if (!break_filter && !control->has_gated_code)
        return;
    note_program(&state);
    cuda_install_wrappers(cuda_this_control(), state.is_running);
}

void ts_note_resumption(void) {
    cuda_note_users_focus(cuda_this_control());
}

void ts_release_gates(void) {
    cuda_release_gates(cuda_this_control());
}

ts_error cuda_list_launch_counts(ts_launch_counts *counts) {
    ts_strings kernels = cuda_launched_kernels();
    TS_EACH (kernel, kernels) {
        const char *name = NULL;
        TS_TRY(ts_only_interruption(ts_symbols->demangle(*kernel, &name)));
        *TS_PUSH(ts_scratch, *counts) =
            (ts_launch_count){name ?: *kernel, cuda_count_launches(*kernel)};
    }
    return NULL;
}
