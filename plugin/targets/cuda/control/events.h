// What cuda-gdb and the user are told of a stop that the driver did not announce.
#pragma once

#include "targets/cuda/control/state.h"

// Tells cuda-gdb, as the driver would, that the device has stopped at a breakpoint or a fault.
void cuda_report_stop(cuda_control *control, uint32_t device, bool faulted);
// Takes the driver's event for a stop that Tilescope caused, so that cuda-gdb never sees it.
void cuda_discard_stop_event(double seconds_to_wait);

// To be shown once the debugger has announced its next stop.
void cuda_explain_next_stop(cuda_control *control, const char *explanation);
// Takes that explanation, or NULL.
const char *cuda_take_explanation(cuda_control *control);
// The host has stopped, so the timer need not interrupt it.
void cuda_note_host_stop(cuda_control *control);
