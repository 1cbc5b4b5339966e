// Tells `tilescope run` of a GPU that has failed, in case the driver has written no dump.
#pragma once

#include "agent/contexts.h"

// A program may end without looking at its last kernel, so this first waits for that. The caller
// does not hold agent_tables.
void agent_check_context(agent_context *context);
// The result to give for a call that has waited for the GPU. Once driver 580 has written the dump
// of a failed assert, it reports no error, and the program would go on with wrong results.
int agent_after_wait(int result);
// Has every context checked when the program exits.
void agent_check_at_exit(void);
