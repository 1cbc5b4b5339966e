// Chooses how to reach the GPU, and what can be done with it.
#include "targets/cuda/target.h"

#include "base/text.h"
#include "targets/cuda/barriers.h"
#include "targets/cuda/control/break_filter.h"
#include "targets/cuda/control/freeze.h"
#include "targets/cuda/control/frozen_steps.h"
#include "targets/cuda/control/hits.h"
#include "targets/cuda/control/signals.h"
#include "targets/cuda/control/tile_run.h"
#include "targets/cuda/control/wrappers.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/effects.h"
#include "targets/cuda/faults.h"
#include "targets/cuda/inlining.h"
#include "targets/cuda/line_code.h"
#include "targets/cuda/listed.h"
#include "targets/cuda/loops.h"
#include "targets/cuda/reads.h"
#include "targets/cuda/room.h"
#include "targets/cuda/snapshot.h"
#include "targets/cuda/spaces.h"
#include "targets/cuda/variables.h"

static bool function_at(uint64_t pc, uint64_t *start, uint64_t *end, uint32_t *step) {
    const cuda_function *function = cuda_function_at(pc);
    if (!function)
        return false;
    *start = function->start;
    *end = cuda_dead_end(pc) ?: function->end; // Only padding follows it.
    *step = CUDA_INSTRUCTION_SIZE;
    return true;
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
            .locate = cuda_locate,
            .read_variable = cuda_read_variable,
            .gather = cuda_gather,
            .has_pending_interrupt = cuda_interrupted,
            .hits = cuda_hits,
            .queue_of = cuda_queue_of,
            .faults = cuda_faults,
            .mbarrier_state = cuda_mbarrier_state,
            .register_count = cuda_register_count,
            .locate_register = cuda_locate_register,
            .read = cuda_read_memory,
            .survey = cuda_survey_memory,
            .run_tile = cuda_run_tile,
            .freeze = cuda_freeze,
        };
        if (state->is_dump)
            cuda_guard_dump_reads();
        cuda_set_program(state);
        cuda_forget_registers();
        TS_TRY(cuda_begin_snapshot(state->is_dump));
    }
    // These need only the code, which is in files.
    cuda_forget_inlining();
    cuda_forget_barriers();
    target->waits = cuda_waits;
    target->effects = cuda_effects;
    target->spin_at = cuda_spin_at;
    target->inlined_at = cuda_inlined_at;
    target->flow_at = cuda_flow_at;
    target->function_at = function_at;
    if (state->is_dump)
        target->cannot_run =
            ts_errorf("A core dump cannot run. Start the program with `run` to move or freeze "
                      "its tiles.");
    return NULL;
}

void cuda_after_stop(void) {
    cuda_note_host_stop();
    cuda_end_frozen_steps();
    const char *explanation = cuda_take_explanation();
    if (explanation)
        ts_host->write(ts_format("%s\n", explanation));
}

void cuda_forget(void) {
    cuda_freeze(NULL);
    cuda_end_frozen_steps();
    cuda_take_explanation();
    cuda_reset_wrappers();
    cuda_forget_snapshot();
    cuda_forget_line_code();
    cuda_forget_code();
}

void cuda_use_break_filter(const ts_break_filter *break_filter) {
    ts_host_state state;
    cuda_set_break_filter(break_filter);
    if (!break_filter || ts_host->state(&state) || !state.has_devices || state.is_dump ||
        cuda_link())
        return;
    cuda_set_program(&state);
    cuda_install_wrappers(state.is_running);
}
