// Flags that name their kernel, and wait until a launch of it is resident.
#pragma once

#include "commands/command.h"

// `call` is a `tile flag` or `tile unflag` with --in-kernel.
ts_error ts_await_kernel(const ts_call *call);
// Gives each to the first resident launch of its kernel. Call it after ts_look.
ts_error ts_place_waiting_flags(void);
// The same, if there is a program to look at.
void ts_offer_waiting_flags(void);
void ts_forget_waiting_flags(void);
// Those that still wait, as lines of a saved file.
ts_strings ts_waiting_flags(void);

typedef TS_LIST(struct ts_running_kernel) ts_running_kernels;

struct ts_running_kernel {
    const ts_launch *launch;
    const char *name; // As --in-kernel takes it.
};

ts_error ts_find_running_kernels(ts_running_kernels *kernels);
