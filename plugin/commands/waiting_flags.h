// Flags that name their kernel, and wait until a launch of it is resident.
#pragma once

#include "cmdline/command.h"
#include "engine/marks.h"

// `call` is a `tile flag` or `tile unflag` with --in-kernel.
ts_error ts_await_kernel(const ts_call *call);
// Places each once a launch of its kernel is resident. Call it after ts_look.
ts_error ts_place_waiting_flags(void);
// The same, if there is a program to look at.
void ts_offer_waiting_flags(void);
void ts_forget_waiting_flags(void);
// Those that still wait, as lines of a saved file.
ts_strings ts_waiting_flags(void);

ts_error ts_find_running_kernels(ts_named_launches *kernels);
