#pragma once

#include "emulator/api/queue.h"

size_t tsrt_total_memory(void);
void tsrt_free_everything(void);
// From that device's pool.
cudaError_t tsrt_allocate_in_stream(void **pointer, size_t size, int device, cudaStream_t stream);

// Memory that a graph allocates has one address, in every run, for as long as the graph lasts.
cudaError_t tsrt_allocation_task(tsrt_task *task, void **pointer, size_t size);
cudaError_t tsrt_free_task(tsrt_task *task, void *pointer);
