// The instructions that wait for an mbarrier or complete it, from sm_90 on.
#pragma once

#include "code/cubin.h"
#include "tilescope/mbarriers.h"

ts_mbarrier_sites cuda_find_mbarrier_sites(const cuda_function *function);
