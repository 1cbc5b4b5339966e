// Which memory an address lies in, and where that memory ends.
#pragma once

#include "tilescope/target.h"

// TS_GENERIC when that cannot be told.
ts_space cuda_space_behind(ts_slot slot, uint64_t generic);
ts_error cuda_survey_memory(const ts_tile *tile, uint32_t thread, ts_space space, uint64_t address,
                            bool is_extern, ts_survey *survey);
