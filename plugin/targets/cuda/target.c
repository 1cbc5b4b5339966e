// Chooses how to reach the GPU, and what can be done with it.
#include "base/text.h"
#include "targets/cuda/barriers.h"
#include "targets/cuda/faults.h"
#include "targets/cuda/frozen_steps.h"
#include "targets/cuda/hits.h"
#include "targets/cuda/hold.h"
#include "targets/cuda/inlining.h"
#include "targets/cuda/linkage.h"
#include "targets/cuda/listed.h"
#include "targets/cuda/loops.h"
#include "targets/cuda/pursuit.h"
#include "targets/cuda/reads.h"
#include "targets/cuda/signals.h"
#include "targets/cuda/snapshot.h"
#include "targets/cuda/spaces.h"
#include "targets/cuda/travel.h"
#include "targets/cuda/variables.h"
#include "targets/cuda/wrappers.h"

const char ts_ask_host[] = "only the debugger can read it";

static ts_target_ops opened;
const ts_target_ops *ts_target = &opened;

static bool function_at(uint64_t pc, uint64_t *start, uint64_t *end, uint32_t *step) {
    const cuda_function *function = cuda_function_at(pc);
    if (!function)
        return false;
    *start = function->start;
    *end = cuda_dead_end(pc) ?: function->end; // Only padding follows it.
    *step = CUDA_INSTRUCTION_SIZE;
    return true;
}

ts_error ts_open_target(void) {
    ts_host_state state;
    TS_TRY(ts_host->state(&state));
    if (!state.has_program)
        return "There is no program to look at. Start one with `run`, or open a dump with "
               "`target cudacore FILE`.";
    if (state.is_running)
        return "The program is running. Stop it with `interrupt` first.";
    if (!state.has_devices)
        return "The program is not using a GPU yet. Set a breakpoint in a kernel, and continue.";
    ts_error unknown = cuda_link();
    if (unknown) {
        cuda_open_listed(&opened);
        opened.immovable =
            ts_errorf("Tilescope cannot move tiles in this cuda-gdb, because %s. Use "
                      "an unstripped cuda-gdb 12.9, 13.0 or 13.1.",
                      unknown);
    } else {
        opened = (ts_target_ops){
            .tiles = cuda_tiles,
            .find_tile = cuda_find_tile,
            .thread_in = cuda_thread_in,
            .call_stack = cuda_call_stack,
            .locate = cuda_locate,
            .read_variable = cuda_read_variable,
            .gather = cuda_gather,
            .has_pending_interrupt = cuda_interrupted,
            .hits = cuda_hits,
            .faults = cuda_faults,
            .mbarrier_state = cuda_mbarrier_state,
            .register_count = cuda_register_count,
            .locate_register = cuda_locate_register,
            .read = cuda_read_memory,
            .survey = cuda_survey_memory,
            .travel = cuda_travel,
            .hold = cuda_hold,
        };
        if (state.is_dump)
            cuda_guard_dump_reads();
        cuda_set_program(&state);
        cuda_forget_registers();
        TS_TRY(cuda_begin_snapshot(state.is_dump));
    }
    // These need only the code, which is in files.
    cuda_forget_inlining();
    cuda_forget_barriers();
    opened.waits = cuda_waits;
    opened.spin_at = cuda_spin_at;
    opened.inlined_at = cuda_inlined_at;
    opened.flow_at = cuda_flow_at;
    opened.function_at = function_at;
    if (state.is_dump)
        opened.immovable = "A core dump cannot run. Start the program with `run` to move or freeze "
                           "its tiles.";
    return NULL;
}

void ts_after_stop(void) {
    cuda_hold_stopped();
    cuda_end_frozen_steps();
    const char *explanation = cuda_take_explanation();
    if (explanation)
        ts_host->write(ts_format("%s\n", explanation));
}

void ts_forget_code(void) {
    cuda_forget_code();
}

void ts_forget_target(void) {
    cuda_hold(NULL);
    cuda_end_frozen_steps();
    cuda_take_explanation();
    cuda_reset_wrappers();
    cuda_forget_snapshot();
    cuda_forget_code();
}

void ts_pursue(const ts_pursuer *pursuer) {
    ts_host_state state;
    cuda_set_pursuer(pursuer);
    if (!pursuer || ts_host->state(&state) || !state.has_devices || state.is_dump || cuda_link())
        return;
    cuda_set_program(&state);
    cuda_install_wrappers(state.is_running);
}

bool ts_is_gpu_code(uint64_t address) {
    return cuda_function_at(address);
}
