// The agent gives each launch, and each replay of a graph, a sequence number from 1, and has the
// stream write that number as it goes. From those this tells which launches the GPU has reached.
#pragma once

#include "targets/cuda/gates/launch_log.h"

// Of a resident launch, once this stop's snapshot has begun.
ts_error cuda_launch_number(const ts_launch *launch, ts_launch_number *answer);
// Of the launch that wrote a record, which may be over.
ts_launch_number cuda_launch_number_of_record(const char *kernel, const ts_gate_record *record);

// Among the launches of the kernel with this symbol.
cuda_wanted_launches cuda_find_wanted_launches(const char *kernel, const ts_set *launches);
// The highest sequence number that any stream has reached.
uint32_t cuda_latest_sequence(void);
// The symbols of the kernels that have been launched.
ts_strings cuda_launched_kernels(void);
// Whether it was ever launched from an image about which the debugger was not asked.
bool cuda_ran_unasked(const char *kernel);
// How many times it has been launched.
uint64_t cuda_count_launches(const char *kernel);
