// The emulator has no driver API. Many programs include this header without using it.
#pragma once

#include "tilescope/refused.h"

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 13000

typedef unsigned long long CUdeviceptr;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;

__TS_REFUSED_TYPE(CUresult, "the driver API")
__TS_REFUSED_TYPE(CUdevice, "the driver API")
__TS_REFUSED_TYPE(CUcontext, "the driver API")
__TS_REFUSED_TYPE(CUmodule, "the driver API")
__TS_REFUSED_TYPE(CUfunction, "the driver API")
int cuInit(unsigned flags) __TS_REFUSED("the driver API");
