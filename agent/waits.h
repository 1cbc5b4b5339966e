// A kernel may itself wait for what the host does next. So each wait gives up on a stream that
// stands still for some seconds, and much sooner behind a kernel that has stood still before.
#pragma once

#include "agent/contexts.h"

// The caller does not hold agent_tables. They give false when they have given up.

// It does not wait for such a stream again until that has moved.
bool agent_wait_for(agent_stream *stream, uint32_t sequence);
// For all the launches that the driver has been given in this context.
bool agent_wait_for_context(agent_context *context);
// For all the work in a stream, copies included. One thread at a time may call it.
bool agent_flush(agent_context *context, cu_handle stream, bool is_patient);
