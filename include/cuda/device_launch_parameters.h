#pragma once

#include "vector_types.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;

#ifdef __cplusplus
}
#endif
