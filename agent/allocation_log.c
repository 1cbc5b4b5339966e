#include "agent/allocation_log.h"

#include "agent/debugger.h"

static size_t live_count;

// The entries of freed memory are used again in turn, so the latest of those stay.
ts_agent_allocation *agent_log_allocation(ts_gate_span bytes, ts_agent_stack stack) {
    static size_t next;
    if (!shared->is_supervised)
        return NULL;
    if (live_count == TS_AGENT_ALLOCATIONS) {
        shared->has_lost_allocations = true;
        return NULL;
    }
    while (shared->allocations[next].freed_at == TS_AGENT_NOT_FREED)
        next = (next + 1) % TS_AGENT_ALLOCATIONS;
    ts_agent_allocation *entry = &shared->allocations[next];
    *entry = (ts_agent_allocation){bytes, shared->launch_count, TS_AGENT_NOT_FREED, stack};
    live_count++;
    if (next == shared->allocation_count)
        TS_AGENT_PUBLISH(shared->allocation_count, next + 1);
    next = (next + 1) % TS_AGENT_ALLOCATIONS;
    return entry;
}

void agent_log_free(ts_agent_allocation *entry, ts_agent_stack stack) {
    if (!entry)
        return;
    entry->freer = stack;
    TS_AGENT_PUBLISH(entry->freed_at, shared->launch_count);
    live_count--;
}
