// --nan, which is one NaN catch with no selectors. These concern the session in use.
#pragma once

#include "tools/run/state.h"

// For ts_gates. Unless it `is_wanted`, gates are off.
const ts_gate_client *ts_nan_client(bool is_wanted);
ts_error ts_arm_for_nans(uint32_t device);
// Fills in `nan`, and gives the launches that may have met it. False while no gate has.
bool ts_take_first_nan(ts_run_process *process, cuda_logged_launches *launches);
void ts_note_unseen_kernels(ts_run *run);
