// What became of each image that the agent has asked about.
#pragma once

#include "targets/cuda/gates/loading.h"

typedef struct {
    // Why it has no gates, if loading it again would not change that. Else NULL.
    const char *refusal;
    // It also describes a module in which the plan found nothing to gate. NULL without a plan.
    const cuda_gated_build *build;
    bool has_every_gate;
    bool is_withdrawn;     // After Ctrl-C the agent asks about the image afresh.
    TS_LIST(int) requests; // Those that the plan had.
} cuda_load;

typedef TS_LIST(const cuda_load *) cuda_loads;

// It is a part of the process's state.
cuda_load *cuda_add_load(ts_strings kernels);
// Several images may have a kernel of one name.
cuda_loads cuda_loads_with(const char *kernel);
// The latest whose kernels could not be read, or NULL.
const cuda_load *cuda_nameless_load(void);
// Gives it its number.
uint32_t cuda_add_build(const cuda_gated_build *build);
