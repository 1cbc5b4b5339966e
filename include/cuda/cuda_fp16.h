#pragma once
#define __CUDA_FP16_H__ // Programs test for it.

#define __TS_ONE __half
#define __TS_PAIR __half2
#define __TS_RAW __half_raw
#define __TS_RAW_PAIR __half2_raw
#define __TS_FORMAT __ts_half
#define __TS_NAME(before, after) before##half##after
#ifdef __CUDA_NO_HALF_OPERATORS__
#define __TS_NO_OPERATORS
#endif
#ifdef __CUDA_NO_HALF2_OPERATORS__
#define __TS_NO_PAIR_OPERATORS
#endif

#include "tilescope/half_types.h"

#include "tilescope/half_functions.h"

__TS_SEAMLESS __half2 __half2half2(__half x) {
    return {x, x};
}

typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
