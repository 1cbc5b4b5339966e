// The memory that an expression names at a stop of the host.
#pragma once

#include "engine/array.h"

// TS_ERROR_NOT_FOUND when only a GPU thread could know the name.
ts_error ts_find_from_host(const ts_array_request *request, ts_source *source);

// How the process maps an address. Nothing is known of a dump or a remote program.
typedef struct {
    bool is_known, is_readable, is_private;
} ts_mapping;

ts_mapping ts_mapping_at(const ts_host_state *state, uint64_t address);
