// Flags that name their kernel, and wait until a launch of it is resident.
#pragma once

#include "base/text.h"
#include "engine/tiles.h"

typedef struct {
    const char *kernel;
    const char *line; // The command that sets it, for a saved file.
    ts_set tiles, threads;
    bool marks, inverted; // As for ts_marks_change.
    bool is_placed;
} ts_waiting_flag;

// Copies it.
void ts_add_waiting_flag(ts_waiting_flag flag);
// Places each once a launch of its kernel is resident. Call it after ts_look.
ts_error ts_place_waiting_flags(void);
// The same, if there is a program to look at.
ts_error ts_offer_waiting_flags(void);
void ts_clear_waiting_flags(void);
// Those that still wait, as lines of a saved file.
ts_strings ts_waiting_flags(void);

ts_error ts_find_running_kernels(ts_named_launches *kernels);
