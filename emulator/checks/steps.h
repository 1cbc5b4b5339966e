// Lets one instruction of the host's touch pages that a guard has closed.
#pragma once

#include "emulator/checks/guards.h"
#include "emulator/checks/operands.h"

#pragma GCC visibility push(hidden)

// Arranges that for the return from the signal's handler. False if it cannot.
bool tsrt_begin_step(ucontext_t *interrupted, const tsrt_host_instruction *instruction);
// Whether this fault is a part of a step, which then goes on or ends. If the instruction has truly
// faulted, the registers are put back to where it lies in the program, and the answer is false.
bool tsrt_continue_step(greg_t *registers, uint64_t address);

#pragma GCC visibility pop
