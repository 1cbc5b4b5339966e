#include "targets/emulator/host_faults.h"

#include "base/text.h"
#include "model/cuda_headers.h"
#include "model/host_faults.h"
#include "targets/emulator/allocations.h"
#include "tilescope/session.h"

#include <string.h>

TS_DEFINE_PART(bool, is_passing, &ts_this_session()->process)

ts_error emu_pass_faults(void) {
    if (*is_passing() == emu_state.expects_faults)
        return NULL;
    TS_TRY(ts_process->pass_faults(emu_state.expects_faults));
    *is_passing() = emu_state.expects_faults;
    return NULL;
}

static ts_error find_maker(const ts_emulated_allocation *allocation, const char **place) {
    for (size_t index = 0; index < TS_ALLOCATION_CALLERS && allocation->callers[index]; index++) {
        ts_frames frames = {0};
        TS_TRY(ts_symbols->describe(allocation->callers[index] - 1, &frames));
        TS_EACH (frame, frames)
            if (frame->file && frame->line && !ts_is_cuda_header(frame->file) &&
                !strstr(frame->file, "/include/c++/")) {
                *place = ts_format("%s:%u", basename(frame->file), frame->line);
                return NULL;
            }
    }
    return NULL;
}

ts_error emu_explain_host_fault(const char **explanation) {
    const char *signal;
    ts_host_fault fault = {"touches"};
    TS_TRY(ts_process->stop_signal(&signal));
    if (!ts_equal(signal, "SIGSEGV"))
        return NULL;
    TS_TRY(ts_process->fault_address(&fault.address));
    const ts_emulated_allocation *touched;
    TS_TRY(emu_find_allocation(fault.address, &touched));
    if (!touched)
        return NULL;
    TS_TRY(find_maker(touched, &fault.made_at));
    fault.start = touched->start;
    fault.size = touched->size;
    fault.is_freed = touched->is_freed;
    char text[TS_HOST_FAULT_TEXT];
    ts_describe_host_fault(&fault, text);
    *explanation = ts_format("%s", text);
    return NULL;
}
