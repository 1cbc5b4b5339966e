#pragma once

#include "emulator/api/queue.h"

enum {
    TSRT_MOST_GRID_HEIGHT = 65535,
    TSRT_MOST_BLOCK_DEPTH = 64,
    TSRT_DEFAULT_SHARED = 48 << 10,
    TSRT_RESERVED_SHARED = 1 << 10,
    TSRT_SM_SHARED = __ts_most_dynamic_shared + TSRT_RESERVED_SHARED,
};

// Checks a graph's kernel node, and copies its arguments.
cudaError_t tsrt_kernel_task(tsrt_task *task, const cudaKernelNodeParams *kernel);
cudaError_t tsrt_change_kernel_task(tsrt_task *task, const cudaKernelNodeParams *kernel);
// For a reset of the device.
void tsrt_forget_kernel_settings(void);
