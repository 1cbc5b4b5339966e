// Write catches where no gate can see: compares their bytes before and after a launch or a copy.
#pragma once

#include "agent/contexts.h"

typedef struct {
    // The caller fills these in.
    const char *call;
    cu_handle stream;
    agent_context *context;
    uint32_t watches;   // Those to compare, by their places in the shared memory.
    ts_gate_span reach; // What the call may write.
    uint32_t sequence;  // 0 for a copy.
    bool is_one_kernel;
    agent_stream *launched_in; // NULL for a copy.
    const char *kernel;        // Its symbol, if there is just one.

    struct agent_sample *samples;
    size_t count;
} agent_comparison;

#define AGENT_ANYWHERE ((ts_gate_span){0, UINT64_MAX})

// The watches whose selectors may match.
uint32_t agent_watches_of_launch(const char *kernel, uint64_t number);
uint32_t agent_watches_of_copy(ts_gate_span reach);

// Both wait for the stream, unless there are no watches. The second tells the debugger.
// If a wait gives up, nothing is compared, and the user is told.
void agent_begin_comparison(agent_comparison *comparison);
void agent_end_comparison(agent_comparison *comparison);
