// Turns a host stack that the agent has noted into functions and lines.
#pragma once

#include "tools/run/state.h"

// The innermost come first. A frame with no line has its library as its file.
typedef struct {
    ts_frames python, native;
    // Those that are the user's own, or else the one that says most. There are at most two.
    ts_frames chosen;
    const char *remark; // How to get a line, or NULL.
} ts_host_stack;

// `kernel` is the symbol of what it launched, or NULL.
ts_host_stack ts_read_host_stack(const ts_run_process *process, ts_agent_stack stack,
                                 const char *kernel);
// " by step at train.py:24, called by main at train.py:40", or "" if nothing is known.
const char *ts_maker_text(const ts_host_stack *stack);
// An object, or null if nothing is known.
void ts_host_stack_json(ts_json *json, const char *key, const ts_host_stack *stack);
