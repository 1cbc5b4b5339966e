// CUDA for Tilescope's emulator. `tilescope cc` includes this in every .cu file.
#pragma once
#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"
#include "vector_functions.h"

#ifdef __cplusplus
template <class T> cudaError_t cudaMalloc(T **pointer, size_t size) { return cudaMalloc((void **)pointer, size); }
template <class T> cudaError_t cudaMallocManaged(T **pointer, size_t size) { return cudaMallocManaged((void **)pointer, size); }
#endif

#ifdef __CUDACC__
#include <math.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "device_launch_parameters.h"
#include "tilescope/sync.h"
#if __has_include("tilescope/atomics.h")
#include "tilescope/atomics.h"
#endif
#if __has_include("tilescope/launch.h")
#include "tilescope/launch.h"
#endif
#endif
