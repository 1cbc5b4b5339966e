// Number types that are known by name alone: CUDA's narrow floats and packs, and short names.
#pragma once

#include "tilescope/type.h"

// A type, and how many bits each takes in an array: fewer than its size for 4-bit numbers.
typedef struct {
    const ts_type *type;
    uint64_t bits;
} ts_element;

// "f32", "e2m1", "half2", "e4m3x4", "__nv_fp8x2_e5m2". A pack is a struct of x, y, z and w.
// The type is NULL for an unknown name.
ts_element ts_number_type(const char *name);
// The same, for only those names whose bits CUDA's headers hide in an integer.
const ts_type *ts_encoded_type(const char *name);
