#include "targets/emulator/target.h"

#include "session/interrupts.h"
#include "targets/emulator/code.h"
#include "targets/emulator/debug_state.h"
#include "targets/emulator/effects.h"
#include "targets/emulator/faults.h"
#include "targets/emulator/races.h"
#include "targets/emulator/reads.h"
#include "targets/emulator/snapshot.h"
#include "targets/emulator/stops.h"
#include "targets/emulator/tile_run.h"

// Ctrl-C inside GDB's disassembler aborts GDB.
static ts_error instructions(uint64_t start, uint64_t end, ts_instructions *into) {
    TS_DEFER_CTRL_C;
    return ts_process->instructions(start, end, into);
}

static bool inlined_at(uint64_t pc, ts_frames *frames) {
    (void)pc, (void)frames;
    return false;
}

static bool has_pending_interrupt(void) {
    return false;
}

static uint32_t kernel_number(const ts_launch *launch) {
    return launch->id.grid - 1;
}

static ts_queue queue_of(const ts_launch *launch) {
    return ((const emu_launch *)launch)->raw.begun < ts_volume(launch->grid) ? TS_QUEUE_WAITS
                                                                             : TS_QUEUE_EMPTY;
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
        .inlined_at = inlined_at,
        .function_at = emu_function_at,
        .instructions = instructions,
        .pc_slack = TS_SITE_NOP,
        .kernel_number = kernel_number,
        .has_pending_interrupt = has_pending_interrupt,
        .hits = emu_hits,
        .faults = emu_faults,
        .hazards = ts_account_for_hazards,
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

void emu_forget(void) {
    emu_freeze(NULL);
    emu_forget_stops();
    emu_forget_code();
    emu_disconnect();
}

void emu_notice_code(void) {
    emu_forget_code();
    emu_disconnect();
    if (!emu_connect() && emu_state.is_briefed)
        EMU_SET(is_briefed, false);
    // The program may not have been relocated yet.
    emu_disconnect();
}
