// What switch.S and the scheduler agree on.
#pragma once

#define TSRT_ATTENTION 4
#define TSRT_CURRENT 8

// Why the scheduler was entered.
#define TSRT_BEFORE_SAFEPOINT 0 // Before the safepoint's first instruction.
#define TSRT_IN_SAFEPOINT 1
#define TSRT_EXITED 2
#define TSRT_FROM_ELSEWHERE 3

#ifndef __ASSEMBLER__
#include "emulator/device/runtime.h"

_Static_assert(offsetof(ts_emulator, attention) == TSRT_ATTENTION &&
                   offsetof(ts_emulator, current) == TSRT_CURRENT,
               "switch.S needs new numbers");

#pragma GCC visibility push(hidden)
// Safepoints that the running thread may still pass.
extern int32_t tsrt_budget;
extern uint64_t tsrt_resume_pc;
// Translated code has nothing in them at a safepoint.
extern bool tsrt_restores_vectors;
extern uint64_t tsrt_scheduler_stack; // Its top.

// Runs on the scheduler's stack. It sets tsrt_resume_pc, and returns the other registers.
extern const ts_context *(*tsrt_scheduler)(int why);

// Saves the host, and enters the scheduler.
void tsrt_enter_device(void);
// Enters it, saving nothing.
void tsrt_enter_scheduler(void);
// The same, in place of the frozen thread whose PC is in rbx.
void tsrt_enter_held(void);
// Calls rax, and ends the thread.
void tsrt_begin_thread(void);
// Translated code calls these as its hooks `before_safepoint` and `safepoint`.
void tsrt_before_line(void);
void tsrt_pass_safepoint(void);
// Ends the current thread.
void tsrt_leave_kernel(void);
// What a kernel seems to have been called from.
extern const uint64_t tsrt_kernel_caller;
// The debugger keeps a breakpoint here. It may never return.
void tilescope_stop(void);
// Calls that. GDB deletes the watchpoints of any frame that it cannot find from there.
void tsrt_stop_above(const ts_context *thread);
#pragma GCC visibility pop
#endif
