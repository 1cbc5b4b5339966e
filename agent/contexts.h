// The contexts and streams in which the program launches, and the marks by which a stream tells how
// far it has come.
#pragma once

#include "agent/driver.h"
#include "tilescope/agent.h"

#include <pthread.h>

// These records are used again, but never freed.
typedef struct {
    struct agent_context *context;
    uint32_t slot;
    cu_handle handle; // 0 once it is destroyed.
    uint32_t thread;  // Of a per-thread stream.
    ts_agent_stream *marks;
    uint32_t users;         // The launches that hold its lock, or are about to.
    pthread_mutex_t lock;   // Keeps a launch and its marks together.
    uint32_t stuck_at;      // The `finished` at which a wait for it gave up, plus 1.
    uint32_t latest_traced; // The sequence number of its latest launch that writes a trace.
} agent_stream;

typedef struct agent_context {
    cu_handle handle; // 0 once it is destroyed.
    uint32_t slot;
    int device;
    uint64_t marks_address, ring_address; // On the device.
    void *marks_view, *ring_view;
    cu_handle own_stream;
    uint32_t latest_ticket;
    bool has_held_ticket; // A patient flush has given up.
    bool ring_was_used;
    bool has_failed; // The agent makes no more calls in it.
    agent_stream *streams[TS_AGENT_STREAMS];
} agent_context;

// From 1.
uint32_t agent_thread_number(void);

// The caller holds agent_tables for these.

// NULL if the agent has not worked in it.
agent_context *agent_known_context(cu_handle handle);
// NULL if there is no room.
agent_context *agent_context_at(cu_handle handle);
// NULL if there is no context for it, or no room.
agent_stream *agent_stream_at(cu_handle handle);
// Its address on the device, or 0.
uint64_t agent_ring_of(agent_context *context);
void agent_forget_context(agent_context *context);

// And not for these.

uint64_t agent_mark_address(const agent_context *context, const uint32_t *mark);
// Has the stream make these writes.
void agent_enqueue(agent_context *context, cu_handle stream, cu_operation *writes, size_t count);
agent_stream *agent_stream_of(const ts_agent_launch *launch);

// The first may have been destroyed. The second is NULL if the device has none.
agent_context *agent_context_in(uint32_t slot);
agent_context *agent_context_on(int device);

// These wait for no kernel.

// The error with which every call fails after a fault, or 0. This call fails too, so it is only for
// the supervisor.
int agent_error_of(agent_context *context);
bool agent_copy_to_device(agent_context *context, uint64_t address, const void *from, size_t size);
bool agent_copy_from_device(agent_context *context, void *into, uint64_t address, size_t size);
