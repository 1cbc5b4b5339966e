// For hooks on NVRTC and nvJitLink. Unlike the driver, these may be loaded in several versions.
#pragma once

#include "agent/hooks.h"

#include <stddef.h>

// The function that this caller would have reached without the agent.
void *agent_real_for(agent_hook *hook, const void *caller) __attribute__((returns_nonnull));
#define AGENT_CALLERS_REAL(name)                                                                   \
    ((__typeof__(&(name)))agent_real_for(&hook_##name, __builtin_return_address(0)))

// A handle of the library that has this function, which now stays loaded, or NULL.
void *agent_library_of(const void *function);
// What `options` pass on to ptxas, for the caller to free. Not every version's cubins record it.
char *agent_options_for_ptxas(size_t count, const char *const *options);
