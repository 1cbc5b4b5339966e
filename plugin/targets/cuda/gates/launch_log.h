// Reads the agent's log of launches. agent/launches.c says how it is kept.
#pragma once

#include "tilescope/agent.h"
#include "tilescope/gates.h"

typedef TS_LIST(const ts_agent_launch *) cuda_logged_launches;

typedef struct {
    bool may_be_running; // Now, or before the agent next calls.
    // The sequence number of the first that the program has made, or is about to make, and that its
    // stream has not reached. 0 when there is none.
    uint32_t next_queued;
    bool has_others; // Whether a launch that is not wanted may be running or queued.
} cuda_wanted_launches;

// A kernel that has not been launched is NULL in all of these.

// Those that may be running, in order. There are none if that is not known.
cuda_logged_launches cuda_begun_launches(ts_agent_memory *memory, const ts_agent_kernel *kernel);
// Whether it has the device and the shape of a resident grid.
bool cuda_may_be_grid(const ts_agent_launch *logged, const ts_launch *launch);
// Those of the first that pass the second.
cuda_logged_launches cuda_running_launches(ts_agent_memory *memory, const ts_agent_kernel *kernel,
                                           const ts_launch *launch);
// From the lowest of their numbers to the highest.
ts_launch_number cuda_span_of(cuda_logged_launches launches);
// Whether their grid ids are known to rise in the same order.
bool cuda_are_in_grid_order(cuda_logged_launches launches);
// Those that may have written it. There are none if that is not known.
cuda_logged_launches cuda_launches_of_record(ts_agent_memory *memory, const ts_agent_kernel *kernel,
                                             const ts_gate_record *record);
ts_launch_number cuda_number_record(ts_agent_memory *memory, const ts_agent_kernel *kernel,
                                    const ts_gate_record *record);
cuda_wanted_launches cuda_search_launches(ts_agent_memory *memory, const ts_agent_kernel *kernel,
                                          const ts_set *wanted);
// The next launch that is wanted when the latest was not, or the reverse. UINT64_MAX for none.
uint64_t cuda_next_boundary(ts_agent_memory *memory, const ts_agent_kernel *kernel,
                            const ts_set *wanted);
// The nodes of a replay, or one launch.
cuda_logged_launches cuda_launches_at(ts_agent_memory *memory, uint32_t sequence);
bool cuda_wants_launch(const ts_set *wanted, uint64_t number);
bool cuda_is_counted(const ts_agent_memory *memory, const ts_agent_kernel *kernel);
