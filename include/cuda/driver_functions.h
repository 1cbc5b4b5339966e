#pragma once

#include "driver_types.h"
#include "vector_functions.h"

__TS_MAKER(cudaPitchedPtr, (void *pointer, size_t pitch, size_t width, size_t height), pointer,
           pitch, width, height)
__TS_MAKER(cudaExtent, (size_t width, size_t height, size_t depth), width, height, depth)
__TS_MAKER(cudaPos, (size_t x, size_t y, size_t z), x, y, z)
