// Hands the tiles of one launch, in their order, to the host's thread and to threads that help it.
#pragma once

#include "emulator/device/runtime.h"

#pragma GCC visibility push(hidden)

// Calls `work` as core 0, and returns when the helpers have ended too. The result is the number of
// tiles that were taken.
uint64_t tsrt_share_out(uint64_t tiles, void (*work)(uint32_t core));
// Has the other cores call `work` too. That takes some time, so it is for launches that do.
void tsrt_call_helpers(void);
// False when there is none for this core. Its previous tile must have ended.
bool tsrt_take_tile(uint64_t *tile);
// No more tiles are handed out. After a fault, the other cores also drop those that they have.
void tsrt_stop_sharing_out(bool has_faulted);
bool tsrt_has_been_aborted(void);
// Returns from `work` at once.
void tsrt_abandon_tile(void) __attribute__((noreturn));
// The OS threads that the emulator has started.
uint32_t tsrt_helper_count(void);

#pragma GCC visibility pop
