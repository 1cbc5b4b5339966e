#pragma once
#define __CUDA_BF16_H__ // Programs test for it.

#include "cuda_fp16.h"

#define __TS_ONE __nv_bfloat16
#define __TS_PAIR __nv_bfloat162
#define __TS_RAW __nv_bfloat16_raw
#define __TS_RAW_PAIR __nv_bfloat162_raw
#define __TS_FORMAT __ts_bfloat16
#define __TS_NAME(before, after) before##bfloat16##after
#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define __TS_NO_OPERATORS
#endif
#ifdef __CUDA_NO_BFLOAT162_OPERATORS__
#define __TS_NO_PAIR_OPERATORS
#endif

#include "tilescope/half_types.h"

#include "tilescope/half_functions.h"

__TS_SEAMLESS __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) {
    return {x, x};
}

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
