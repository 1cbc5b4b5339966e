// Judges the host's accesses to memory that a guard has closed.
#pragma once

#include "emulator/checks/operands.h"

#pragma GCC visibility push(hidden)

// For SIGSEGV in the host's code. Returns whether a guard was the cause, so the thread can go on.
bool tsrt_judge_host_fault(uint64_t address, ucontext_t *interrupted);
// A system call has made this access for the calling thread.
void tsrt_judge_host_call(tsrt_operand access);

#pragma GCC visibility pop
