// The program's own handler of SIGSEGV. The runtime's stays in its place, and passes on what is
// not the runtime's business.
#pragma once

#include <signal.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

// From now on, the program's calls of sigaction and signal leave this action in place.
void tsrt_keep_fault_handler(const struct sigaction *ours);
// Does what the system would have done with the signal.
void tsrt_pass_fault_to_program(siginfo_t *cause, ucontext_t *interrupted);
// While the runtime expects faults, a debugger passes SIGSEGV on unseen. Returns whether there is a
// debugger for which that has changed.
bool tsrt_expect_faults(bool expects);

#pragma GCC visibility pop
