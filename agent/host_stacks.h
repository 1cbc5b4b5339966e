// Notes where the program stands when it launches or allocates, for `tilescope run`.
#pragma once

#include "tilescope/agent.h"

// Of the calling thread. It is empty under a debugger. The caller holds none of the agent's locks,
// because this may take the dynamic loader's.
ts_agent_stack agent_host_stack(void);
