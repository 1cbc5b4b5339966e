// Tells `tilescope run` of a GPU that has failed, in case the driver has written no dump.
#pragma once

#include "agent/contexts.h"

// A program may end without looking at its last kernel, so this first waits for that. The caller
// does not hold agent_tables.
void agent_check_context(agent_context *context);
// Has every context checked when the program exits.
void agent_check_at_exit(void);
