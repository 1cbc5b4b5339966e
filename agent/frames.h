// Stores the frames of host stacks in the shared memory. The caller holds agent_frames.
#pragma once

#include "tilescope/agent.h"

#include <pthread.h>

enum { AGENT_MOST_FRAMES = 48 }; // The innermost are kept.

extern pthread_mutex_t agent_frames;

// These give 0 when there is no room.
uint32_t agent_store_name(const char *name);
uint32_t agent_store_frames(const ts_agent_frame *frames, size_t count);
