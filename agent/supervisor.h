// The agent's link to `tilescope run`, which takes the debugger's part. It is a socket.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Gives the path of the memory that the supervisor has made for this process.
bool agent_join_supervisor(const char *name, char *path, size_t size);
void agent_leave_supervisor(void);
// Waits for the answer, and makes the writes to the GPU that come with it.
bool agent_call_supervisor(void);
