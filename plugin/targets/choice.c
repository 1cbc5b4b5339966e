// Chooses the target: the emulator for a program that `tilescope cc` built, and else the GPU.
#include "session/interrupts.h"
#include "targets/cuda/cubin.h"
#include "targets/cuda/line_code.h"
#include "targets/cuda/target.h"
#include "targets/emulator/debug_state.h"
#include "targets/emulator/stops.h"
#include "targets/emulator/target.h"
#include "tilescope/session.h"

ts_error ts_open_target(void) {
    ts_host_state state;
    TS_TRY(ts_host->state(&state));
    if (state.is_running)
        return ts_errorf("The program is running. Stop it with `interrupt` first.");
    return emu_is_present() && !(state.is_dump && state.has_devices) ? emu_open(ts_target)
                                                                     : cuda_open(&state, ts_target);
}

ts_error ts_after_stop(ts_stop_news *news) {
    TS_DEFER_CTRL_C;
    *news = (ts_stop_news){0};
    return emu_is_present() ? emu_after_stop(news) : cuda_after_stop(news);
}

void ts_forget_target(void) {
    emu_forget();
    cuda_forget();
}

void ts_forget_code(void) {
    if (emu_is_present())
        emu_notice_code();
    cuda_forget_line_code();
    cuda_forget_code();
    ts_end_owner(&ts_this_session()->code);
}

void ts_set_break_filter(const ts_break_filter *break_filter) {
    emu_set_break_filter(break_filter);
    cuda_use_break_filter(break_filter);
}

ts_error ts_run_into_launch(const char **failure, ts_stop_news *news) {
    return emu_is_present() ? emu_run_into_launch(failure, news)
                            : ts_host->run_into_launch(failure);
}

bool ts_is_gpu_code(uint64_t address) {
    return cuda_function_at(address);
}

bool ts_is_optimised(uint64_t address) {
    const cuda_function *function = emu_is_present() ? NULL : cuda_function_at(address);
    return function && cuda_is_optimised(function->module);
}

bool ts_correct_line(const char *file, uint32_t line, ts_addresses *addresses) {
    return !emu_is_present() && cuda_correct_line(file, line, addresses);
}
