// In code that is to be linked, ptxas 13.0 points most entries of .debug_frame a little past their
// common entry. cuda-gdb ignores the section from the first of those on, and then reads variables
// on the stack, and the registers of outer frames, from the wrong place.
#pragma once

#include "code/cubin.h"

// A copy of the linked cubin, in which each entry points to the common entry before it.
cuda_section ts_mend_call_frames(cuda_section linked);
