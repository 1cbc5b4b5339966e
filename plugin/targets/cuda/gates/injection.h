// Has the dynamic loader preload the agent into a program that is about to start.
#pragma once

#include "tilescope/error.h"

#include <stdint.h>

// It does nothing unless `pc` is the loader's first instruction, and then it may move the stack.
// `library` is the agent's path.
ts_error cuda_inject_agent(int pid, uint64_t pc, const char *library, uint64_t *stack_pointer);
// LD_PRELOAD has no way to quote. This gives another path to the library, if that needs one.
ts_error cuda_find_plain_path(const char **library);
