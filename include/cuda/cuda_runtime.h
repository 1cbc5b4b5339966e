// CUDA for Tilescope's emulator. `tilescope cc` includes this in every .cu file.
#pragma once
#define __CUDA_RUNTIME_H__ // Programs test for it.

#include "cuda_runtime_api.h"
#include "driver_functions.h"
#include "vector_functions.h"

#ifdef __cplusplus
#include "tilescope/overloads.h"
#endif

#ifdef __CUDACC__
#include <new>
#include <stdlib.h>
#include <string.h>

#include "device_launch_parameters.h"
#include "tilescope/atomics.h"
#include "tilescope/integers.h"
#include "tilescope/launch.h"
#include "tilescope/maths.h"
#include "tilescope/rounding.h"
#include "tilescope/services.h"
#include "tilescope/sync.h"
#endif
