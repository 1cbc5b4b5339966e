#include "targets/emulator/target.h"

#include "session/interrupts.h"
#include "targets/emulator/catches.h"
#include "targets/emulator/code.h"
#include "targets/emulator/debug_state.h"
#include "targets/emulator/effects.h"
#include "targets/emulator/faults.h"
#include "targets/emulator/frozen.h"
#include "targets/emulator/reads.h"
#include "targets/emulator/snapshot.h"
#include "targets/emulator/stops.h"
#include "targets/emulator/tile_run.h"
#include "targets/emulator/wanted.h"

// Ctrl-C inside GDB's disassembler aborts GDB.
static ts_error instructions(uint64_t start, uint64_t end, ts_instructions *into) {
    TS_DEFER_CTRL_C;
    return ts_process->instructions(start, end, into);
}

static ts_error has_pending_interrupt(bool *answer) {
    *answer = false;
    return NULL;
}

static ts_error kernel_number(const ts_launch *launch, uint32_t *answer) {
    *answer = launch->id.grid - 1;
    return NULL;
}

static ts_error launch_number(const ts_launch *launch, ts_launch_number *answer) {
    *answer = emu_launch_number(&((const emu_launch *)launch)->raw);
    return NULL;
}

static ts_error queue_of(const ts_launch *launch, ts_queue *answer) {
    bool has_begun_all = ((const emu_launch *)launch)->raw.begun >= ts_volume(launch->grid);
    *answer = has_begun_all ? TS_QUEUE_EMPTY : TS_QUEUE_WAITS;
    return NULL;
}

ts_error emu_open(ts_target_ops *target) {
    TS_TRY(emu_connect());
    TS_TRY(emu_settle());
    *target = (ts_target_ops){
        .tiles = emu_tiles,
        .find_tile = emu_find_tile,
        .thread_in = emu_thread_in,
        .call_stack = emu_call_stack,
        .waits = emu_waits,
        .spin_at = emu_spin_at,
        .effects = emu_effects,
        .function_at = emu_function_at,
        .instructions = instructions,
        .takes_own_steps = true,
        .pc_slack = TS_SAFEPOINT_NOP,
        .kernel_number = kernel_number,
        .launch_number = launch_number,
        .has_pending_interrupt = has_pending_interrupt,
        .hits = emu_hits,
        .caught = emu_caught,
        .faults = emu_faults,
        .queue_of = queue_of,
        .register_names = emu_register_names,
        .locate_register = emu_locate_register,
        .locate = emu_locate,
        .read_variable = emu_read_variable,
        .gather = emu_gather,
        .read = emu_read_memory,
        .survey = emu_survey,
        .run_tile = emu_run_tile,
        .freeze = emu_freeze,
    };
    return emu_begin_snapshot();
}

ts_error emu_notice_code(void) {
    bool is_connected;
    emu_disconnect();
    ts_error error = emu_try_to_connect(&is_connected);
    if (is_connected && emu_state.has_debug_state)
        error = EMU_SET(has_debug_state, false);
    // The program may not have been relocated yet.
    emu_disconnect();
    return error;
}
