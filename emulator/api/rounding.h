#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A whole number, or a NaN, as the GPU converts it to an integer of so many bits.
uint64_t tsrt_saturate(double whole, int bits, bool is_signed, size_t source_size);
