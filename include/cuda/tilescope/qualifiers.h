// CUDA's keywords. In a .cu file `tilescope cc` rewrites most of them, so there they stay tokens.
#pragma once

#define __TILESCOPE_EMULATOR__ 1

#ifndef __CUDACC__
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __grid_constant__
#define __launch_bounds__(...)
#endif

#define __forceinline__ inline
#define __inline_hint__
#define __maxnreg__(count)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define CUDARTAPI
#define CUDART_CB

#ifdef __cplusplus
#define __TS_DEFAULT(value) = value
#else
#define __TS_DEFAULT(value)
#endif
// The function becomes a part of its caller, so debuggers do not enter it, and the emulator checks
// the structs that it takes and returns, which g++ would leave unchecked around a call.
#ifdef __clang__
#define __TS_SEAMLESS __attribute__((always_inline, nodebug)) inline
#else
#define __TS_SEAMLESS __attribute__((always_inline, artificial)) inline
#endif
