#pragma once

#include "emulator/api/queue.h"

enum {
    TSRT_MOST_GRID_HEIGHT = 65535,
    TSRT_MOST_BLOCK_DEPTH = 64,
    TSRT_DEFAULT_SHARED = 48 << 10,
    TSRT_RESERVED_SHARED = 1 << 10,
    TSRT_SM_SHARED = TSRT_MOST_DYNAMIC_SHARED + TSRT_RESERVED_SHARED,
};

// Checks a graph's kernel node, and copies its arguments.
cudaError_t tsrt_kernel_task(tsrt_task *task, const cudaKernelNodeParams *kernel);
cudaError_t tsrt_change_kernel_task(tsrt_task *task, const cudaKernelNodeParams *kernel);
// For a reset of the device.
void tsrt_forget_kernel_settings(void);

// What lies just before the parameters of a launch.
typedef struct {
    _Alignas(128) const struct tsrt_kernel *kernel;
    bool is_cooperative, has_cluster;
    uint32_t grid_workspace[2]; // Cooperative groups keep the grid's barrier there.
} tsrt_launch_record;

static inline const tsrt_launch_record *tsrt_record_before(const void *parameters) {
    return (const tsrt_launch_record *)parameters - 1;
}

// For a CUDA thread. The parameters are laid out as the kernel reads them.
cudaError_t tsrt_launch_child(struct tsrt_launch launch, const struct tsrt_kernel *kernel,
                              const void *parameters);
