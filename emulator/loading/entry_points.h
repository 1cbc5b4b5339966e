// The functions of CUDA's runtime, by name.
#pragma once

#include "emulator/api/calls.h"

// It ends with a NULL name.
extern const struct tsrt_entry_point {
    const char *name;
    const void *address;
} tsrt_entry_points[];

// What a function that the emulator lacks does. It keeps the name.
cudaError_t tsrt_refuse_call(const char *name);
