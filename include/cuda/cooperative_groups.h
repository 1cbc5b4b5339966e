// Cooperative groups: the block, the grid, and their partitions.
#pragma once

#include "cuda_runtime.h"

#ifdef __CUDACC__
#include "tilescope/groups.h"
#include "tilescope/partitions.h"
#endif
