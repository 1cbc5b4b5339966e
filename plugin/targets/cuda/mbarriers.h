// The mbarriers that threads wait for.
#pragma once

#include "tilescope/target.h"

ts_error cuda_awaited_mbarrier(const ts_tile *tile, uint32_t thread, ts_spin spin,
                               ts_mbarrier_wait *wait);
ts_error cuda_read_mbarrier(const ts_tile *tile, uint32_t address, ts_mbarrier *mbarrier);
ts_error cuda_mbarrier_sites(uint64_t pc, ts_mbarrier_sites *sites);
