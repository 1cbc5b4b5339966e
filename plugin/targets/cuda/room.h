// Whether tiles that are not resident may still be waiting for room on the GPU.
#pragma once

#include "tilescope/target.h"

ts_error cuda_queue_of(const ts_launch *launch, ts_queue *answer);
