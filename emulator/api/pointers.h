#pragma once

#include "emulator/api/calls.h"

cudaMemoryType tsrt_memory_type(const void *pointer);
// Whether all the bytes are in one allocation or variable.
bool tsrt_is_within_allocation(const void *start, size_t size);
// The address of these bytes of a device variable.
cudaError_t tsrt_find_symbol(void **address, const void *symbol, size_t offset, size_t size);
