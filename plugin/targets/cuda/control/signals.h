// Ctrl-C while the debugger is inside a driver call, and ways to hand the prompt back.
#pragma once

#include "tilescope/host.h"

void cuda_set_program(const ts_host_state *state);

// Between these two, cuda_interrupted sees a Ctrl-C whether the debugger or the program got it.
void cuda_catch_interrupts(void);
void cuda_release_interrupts(void);
bool cuda_interrupted(void);

// Stops the resumed program as Ctrl-C does.
void cuda_interrupt_program(void);
// The same from inside a resumption: a remote program cannot be stopped before the debugger waits.
void cuda_interrupt_soon(void);
// Makes the debugger look for GPU events.
void cuda_wake_debugger(void);

// Interrupts the program after a while, unless cancelled. Cancelling tells whether it had.
void cuda_interrupt_later(double seconds);
bool cuda_cancel_interrupt(void);
