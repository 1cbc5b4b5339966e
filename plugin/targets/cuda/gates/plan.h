// Turns the user's requests into the gates that one module needs.
#pragma once

#include "targets/cuda/gates/loading.h"

typedef struct {
    ts_gate_plan gates;
    int numbers[TS_GATE_SLOTS]; // Of the request behind each slot's wish, or 0.
} cuda_plan;

// A breakpoint at which every thread stops is as fast without one.
bool cuda_needs_gate(const ts_gate_request *request);
bool cuda_concerns_kernel(const ts_gate_request *request, const char *kernel);
// In ts_scratch. It has only the wishes, and no registers.
ts_error cuda_plan_for(ts_strings kernels, cuda_plan **plan);
