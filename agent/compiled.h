// Remembers the PTX of the cubins that the program compiles for itself.
#pragma once

#include "agent/images.h"

// Gives PTX for the caller to free, or NULL. It is called at most once, and frees its context.
typedef char *agent_ptx_maker(void *context);

// `options` are ptxas's. `kept` is how many bytes the context holds. False if there is no room, and
// then the context is still the caller's.
bool agent_remember_cubin(const void *cubin, size_t size, const char *options,
                          agent_ptx_maker *make, void *context, size_t kept);
// The same for PTX that is at hand, which it takes over.
void agent_remember_ptx(const void *cubin, size_t size, const char *options, char *ptx);
// A ts_cubin_with_ptx if this is such a cubin, and else the image itself.
agent_image agent_with_ptx(agent_image image);
