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

static ts_error adapt_spin_at(uint64_t pc, ts_spin *answer) {
    *answer = cuda_spin_at(pc);
    return NULL;
}

static ts_error adapt_inlined_at(uint64_t pc, ts_frames *frames) {
    static const ts_error_info failure = {TS_ERROR_UNSUPPORTED, "It is not known."};
    return cuda_inlined_at(pc, frames) ? NULL : &failure;
}

static ts_error adapt_function_at(uint64_t pc, uint64_t *start, uint64_t *end, uint32_t *step) {
    static const ts_error_info failure = {TS_ERROR_NOT_FOUND, "It is not known."};
    return function_at(pc, start, end, step) ? NULL : &failure;
}

static ts_error adapt_flow_at(uint64_t pc, ts_flow *answer) {
    *answer = cuda_flow_at(pc);
    return NULL;
}

static ts_error adapt_has_pending_interrupt(bool *answer) {
    *answer = cuda_interrupted();
    return NULL;
}

static ts_error adapt_queue_of(const ts_launch *launch, ts_queue *answer) {
    *answer = cuda_queue_of(launch);
    return NULL;
}

static ts_error adapt_mbarrier_state(const ts_tile *tile, uint32_t thread, ts_spin spin,
                                     uint32_t *expected, uint32_t *arrived) {
    static const ts_error_info failure = {TS_ERROR_UNSUPPORTED, "It is not known."};
    return cuda_mbarrier_state(tile, thread, spin, expected, arrived) ? NULL : &failure;
}

static ts_error adapt_register_count(const ts_tile *tile, uint32_t *answer) {
    *answer = cuda_register_count(tile);
    return NULL;
}

static ts_error adapt_locate_register(const char *name, ts_location *location) {
    static const ts_error_info failure = {TS_ERROR_NOT_FOUND, "It is not known."};
    return cuda_locate_register(name, location) ? NULL : &failure;
}

static ts_error adapt_locate(const ts_variable *variable, const ts_tile *tile,
                             uint32_t sample_thread, uint32_t depth, ts_location *location) {
    static const ts_error_info failure = {TS_ERROR_UNSUPPORTED, "It is not known."};
    return cuda_locate(variable, tile, sample_thread, depth, location) ? NULL : &failure;
}

static ts_error adapt_read_variable(const ts_location *location, const ts_tile *tile,
                                    const ts_mask *threads, ts_column *column) {
    cuda_read_variable(location, tile, threads, column);
    return NULL;
}

static ts_error adapt_gather(const ts_tile *tile, const ts_mask *threads, ts_space space,
                             ts_column *addresses, uint64_t size, uint8_t *into) {
    cuda_gather(tile, threads, space, addresses, size, into);
    return NULL;
}

static ts_error adapt_read(ts_slot slot, ts_space space, uint64_t address, void *into,
                           uint32_t size) {
    const char *reason = cuda_read_memory(slot, space, address, into, size);
    return reason ? ts_fail(TS_ERROR_UNREADABLE, "%s", reason) : NULL;
}

static ts_error adapt_survey(const ts_tile *tile, uint32_t thread, ts_space space, uint64_t address,
                             bool is_extern, ts_survey *answer) {
    *answer = cuda_survey_memory(tile, thread, space, address, is_extern);
    return NULL;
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
            .locate = adapt_locate,
            .read_variable = adapt_read_variable,
            .gather = adapt_gather,
            .has_pending_interrupt = adapt_has_pending_interrupt,
            .hits = cuda_hits,
            .queue_of = adapt_queue_of,
            .faults = cuda_faults,
            .mbarrier_state = adapt_mbarrier_state,
            .register_count = adapt_register_count,
            .locate_register = adapt_locate_register,
            .read = adapt_read,
            .survey = adapt_survey,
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
    target->spin_at = adapt_spin_at;
    target->inlined_at = adapt_inlined_at;
    target->flow_at = adapt_flow_at;
    target->function_at = adapt_function_at;
    if (state->is_dump)
        target->cannot_run =
            ts_errorf("A core dump cannot run. Start the program with `run` to move or freeze "
                      "its tiles.");
    return NULL;
}

ts_error cuda_after_stop(ts_stop_news *news) {
    cuda_note_host_stop();
    cuda_end_frozen_steps();
    news->explanation = cuda_take_explanation();
    return NULL;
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
