// Keeps cuda-gdb alive when it steps a warp over a breakpoint at which it did not stop.
//
// After such a step its focus goes back to the thread that the user had. If that one stands at a
// breakpoint's address without having hit it, cuda-gdb takes it for a hit. Should it then step that
// thread too, it asserts that the previous step's mask of warps is empty or holds this one.
#pragma once

#include "targets/cuda/control/state.h"

// Call it when the user resumes the program.
void cuda_note_users_focus(cuda_control *control);
// Whether the step that this warp is about to take must report an empty mask.
bool cuda_step_returns_to_breakpoint(const cuda_control *control, ts_slot at);
