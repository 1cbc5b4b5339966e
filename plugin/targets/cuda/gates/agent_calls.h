// Serves the calls that the agent makes on its hidden breakpoint.
#pragma once

#include "tilescope/error.h"

// It does nothing for a call that has been served. After a failure the agent goes on as if nothing
// had been asked for, but after Ctrl-C it asks again.
ts_error cuda_serve_agent(void);
// Gives the agent the engine's present requests.
ts_error cuda_update_agent(void);
