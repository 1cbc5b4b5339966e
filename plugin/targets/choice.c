// Chooses the target: the emulator for a program that runs under it, and else the GPU.
#include "base/log.h"
#include "session/interrupts.h"
#include "targets/cuda/target.h"
#include "targets/emulator/allocations.h"
#include "targets/emulator/catches.h"
#include "targets/emulator/stops.h"
#include "targets/emulator/target.h"
#include "targets/emulator/wanted.h"
#include "targets/logging.h"
#include "tilescope/session.h"

ts_error ts_uses_emulator(bool *answer) {
    *answer = false;
    return ts_process ? ts_process->is_emulated(answer) : NULL;
}

ts_error ts_open_target(void) {
    ts_host_state state;
    TS_TRY(ts_host->state(&state));
    if (state.is_running)
        return ts_errorf("The program is running. Stop it with `interrupt` first.");
    bool uses_emulator;
    TS_TRY(ts_uses_emulator(&uses_emulator));
    if (state.is_dump && state.has_devices)
        uses_emulator = false;
    ts_log("target open(%s)", uses_emulator ? "emulator" : "cuda");
    ts_error error = uses_emulator ? emu_open(ts_target) : cuda_open(&state, ts_target);
    ts_log("target open %s%s", error ? "failed: " : "-> done", ts_message(error) ?: "");
    if (!error && ts_is_logging)
        ts_log_target();
    return error;
}

ts_error ts_after_stop(ts_stop_news *news) {
    TS_DEFER_CTRL_C;
    *news = (ts_stop_news){0};
    bool uses_emulator;
    TS_TRY(ts_uses_emulator(&uses_emulator));
    return uses_emulator ? emu_after_stop(news) : cuda_after_stop(news);
}

void ts_forget_code(void) {
    // A runtime that is not told would not ask for the breakpoints in the new code.
    TS_DEFER_CTRL_C;
    bool uses_emulator;
    ts_error error = ts_uses_emulator(&uses_emulator);
    if (uses_emulator)
        error = emu_notice_code();
    if (error)
        (void)ts_host->notice(error->message);
    ts_end_owner(&ts_this_session()->code);
}

void ts_set_break_filter(const ts_break_filter *break_filter) {
    cuda_use_break_filter(break_filter);
}

ts_error ts_count_launches(ts_launch_counts *counts) {
    *counts = emu_launch_counts();
    return counts->count ? NULL : cuda_list_launch_counts(counts);
}

ts_error ts_run_into_launch(const char **failure, ts_stop_news *news) {
    bool uses_emulator;
    TS_TRY(ts_uses_emulator(&uses_emulator));
    return uses_emulator ? emu_run_into_launch(failure, news) : ts_host->run_into_launch(failure);
}

ts_error ts_find_emulated_variable(const char *symbol, uint64_t *address, uint64_t *size) {
    bool uses_emulator;
    *address = *size = 0;
    TS_TRY(ts_uses_emulator(&uses_emulator));
    return uses_emulator ? emu_find_variable(symbol, address, size) : NULL;
}

ts_error ts_find_shared_offset(uint64_t address, uint64_t *offset) {
    bool uses_emulator;
    TS_TRY(ts_uses_emulator(&uses_emulator));
    *offset = uses_emulator ? address - (uintptr_t)emu_state.shared_window : address % TS_WINDOW;
    return NULL;
}

bool ts_take_changed_bytes(ts_changed_bytes *change) {
    bool uses_emulator;
    *change = (ts_changed_bytes){0};
    ts_error error = ts_uses_emulator(&uses_emulator);
    if (!uses_emulator)
        return cuda_take_changed_bytes(change);
    error = error ?: emu_take_changed_bytes(change);
    if (error)
        (void)ts_host->notice(error->message);
    return change->call;
}

ts_error ts_notice_catches(void) {
    bool uses_emulator;
    TS_TRY(ts_uses_emulator(&uses_emulator));
    return uses_emulator ? emu_notice_catches() : NULL;
}

ts_error ts_find_allocated_room(uint64_t address, uint64_t *room) {
    const ts_emulated_allocation *found = NULL;
    bool uses_emulator, is_connected = false;
    TS_TRY(ts_uses_emulator(&uses_emulator));
    TS_TRY(uses_emulator ? emu_try_to_connect(&is_connected) : NULL);
    TS_TRY(is_connected ? emu_find_allocation(address, &found) : NULL);
    *room = !found ? UINT64_MAX : found->is_freed ? 0 : found->start + found->size - address;
    return NULL;
}
