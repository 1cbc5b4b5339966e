// The debugger's end of the memory that it shares with the agent in the program.
#pragma once

#include "tilescope/gates.h"

// False if the program was attached to, is remote, or began with gates off.
bool cuda_has_agent(void);

// One gated module in one context, from just before its first launch until it is unloaded.
typedef struct {
    uint32_t number; // Never used again in this process.
    uint32_t build;  // As loading.h numbers them.
    uint32_t device;
    uint64_t switches, control; // Device addresses.
    // All the instances of one context have one ring. Its mapping here outlasts the program.
    uint64_t ring_address;
    void *ring;
} cuda_gated_instance;

typedef TS_LIST(cuda_gated_instance) cuda_gated_instances;

cuda_gated_instances cuda_list_gated_instances(void);
// How many of a control block's heads are in use.
uint32_t cuda_stream_count(void);
// Tells the agent at which launches to call the debugger, and which bytes to compare. Call it
// whenever the requests may have changed. With none, the agent only counts.
void cuda_instruct_agent(const ts_gate_requests *requests);
