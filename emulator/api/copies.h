#pragma once

#include "emulator/api/queue.h"

cudaMemcpy3DParms tsrt_flat_copy(void *to, const void *from, size_t size, cudaMemcpyKind kind);
// These check a graph's nodes.
cudaError_t tsrt_copy_task(tsrt_task *task, const cudaMemcpy3DParms *copy);
cudaError_t tsrt_fill_task(tsrt_task *task, const cudaMemsetParams *fill);
