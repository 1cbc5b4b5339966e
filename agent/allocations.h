// Tells the gates that follow pointers which memory can be read.
#pragma once

#include "agent/contexts.h"

// Brings the table of one control block up to date, for a launch that is about to read it.
void agent_refresh_allocations(agent_context *context, uint64_t control, agent_stream *stream,
                               uint32_t sequence);
// A control block has gone.
void agent_forget_table(uint64_t control);
// Call it before a context, module or library goes, and takes its memory with it.
void agent_remove_allocations_of(cu_handle owner);
