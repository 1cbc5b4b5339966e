// Numbers a launch or a replay, and does what the debugger wants done around it.
#pragma once

#include "agent/modules.h"
#include "agent/writes.h"

typedef struct {
    agent_function *function;
    cu_handle context; // 0 for the stream's.
    ts_dim3 grid, tile;
    uint64_t parameters;
    uint16_t parameter_count;
    ts_agent_marker marker;
} agent_grid;

typedef struct {
    // The caller fills these in. Without `is_replay` there is one grid, whose function, parameters
    // and their hash are found from the next three.
    const char *call;
    cu_handle stream_handle;
    agent_grid *grids;
    size_t count;
    bool is_replay;
    bool has_copies, has_unknown_kernels;
    cu_handle function;
    void **parameters, **extra;

    agent_stream *stream; // NULL if it is not counted.
    ts_agent_stack stack;
    uint32_t sequence, follows;
    uint64_t position, end; // Of its grids in the log.
    agent_comparison comparison;
} agent_launch;

// The driver's own call goes between the two. The second gives its result back.
void agent_begin_launch(agent_launch *launch);
int agent_end_launch(agent_launch *launch, int result);
