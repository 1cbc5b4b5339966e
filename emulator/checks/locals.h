// The variables in a CUDA thread's stack, and what the pointer of an access was derived from.
#pragma once

#include "emulator/device/runtime.h"

// These concern the access that the thread is making.

bool tsrt_allows_local(const ts_fiber *thread, const uint8_t *address, size_t size, bool writes);
// Says where the address lies beside a local variable. False if it has nothing to do with any.
bool tsrt_locate_local(const ts_fiber *thread, const uint8_t *address, size_t size, char *text,
                       size_t room);
// The value of the parameter from which its address was derived, or NULL.
const uint8_t *tsrt_original_pointer(const ts_fiber *thread);
