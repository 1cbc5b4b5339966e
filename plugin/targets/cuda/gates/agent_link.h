// The debugger's end of the memory that it shares with the agent in the program.
#pragma once

#include "tilescope/agent.h"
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

// NULL without an agent. It stays readable after the program has gone, until its state is ended.
ts_agent_memory *cuda_agent_memory(void);
// Makes the memory for a new program, and gives the path by which that can open it.
ts_error cuda_begin_link(int pid, const char **path);
// The program has none, for this reason.
void cuda_forgo_agent(const char *reason);
int cuda_agent_pid(void);
// Puts the bytes of a load's answer where the agent reads them.
ts_error cuda_write_answer(uint64_t offset, const void *bytes, size_t size);
const char *cuda_symbol_of(const ts_agent_memory *memory, const ts_agent_kernel *kernel);
// NULL if it has not been launched.
ts_agent_kernel *cuda_agent_kernel(const char *symbol);
