// Which memory an address lies in, and where that memory ends.
#pragma once

#include "tilescope/target.h"

ts_error cuda_survey_memory(const ts_tile *tile, uint32_t thread, ts_space space, uint64_t address,
                            bool is_extern, ts_survey *survey);
