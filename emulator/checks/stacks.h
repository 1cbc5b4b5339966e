// The call stacks of the host and of CUDA threads. Each is kept once, and named by a number.
#pragma once

#include "emulator/device/runtime.h"

#include <ucontext.h>

// The calling thread's. It is 0 in a CUDA thread, or if it cannot be found.
uint32_t tsrt_host_stack(void);
// In a signal's handler: that of the code which was interrupted.
uint32_t tsrt_host_stack_from(const ucontext_t *interrupted);
// The user's innermost frame, as "main.cu:12". Without lines it is a function, or else a program or
// library. NULL if nothing is known. The first call is slow, so ask only for a message.
const char *tsrt_host_place(uint32_t stack);

// Like tsrt_users_safepoint, but the answer also stands for the calls that led there. Unless it is
// in the kernel's own frame, it is no address, and serves only for a side of a finding.
uint64_t tsrt_with_callers(const ts_fiber *thread, uint64_t safepoint, uint64_t frame);
