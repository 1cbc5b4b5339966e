// Lists each gated module in each context for the debugger. The caller holds agent_tables.
#pragma once

#include "agent/contexts.h"
#include "agent/modules.h"

typedef struct agent_instance {
    struct agent_instance *next; // Of the same module.
    agent_module *module;
    agent_context *context;
    ts_agent_instance *listed; // NULL if it could not be listed.
    uint64_t control;
    bool is_alias;   // A green context shares the code of its primary one, which has the listing.
    uint32_t marked; // The latest sequence number for which a head was written.
} agent_instance;

agent_instance *agent_instance_of(agent_module *module, agent_context *context);
// Those of a module, or those in a context.
void agent_drop_instances(const agent_module *module, const agent_context *context);
// Lets the debugger take their traces, if there are any. With neither, it means all of them. It
// waits for kernels, so this caller does not hold agent_tables.
void agent_drain_instances(const agent_module *module, const agent_context *context);
