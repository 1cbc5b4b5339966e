// Checks that a gated cubin can stand in for the plain one.
#pragma once

#include "code/cubin.h"
#include "gates/gates.h"

typedef TS_LIST(ts_kernel_registers) ts_register_limits;

// The most registers with which a kernel can run every size of tile that it can with its own.
uint32_t ts_most_registers(const ts_ptx_function *kernel, uint32_t registers);
// NULL if it can, and else why not, in a few words. `limits` are the most that each kernel may
// have.
const char *ts_compare_builds(cuda_section plain, cuda_section gated, ts_register_limits limits);
