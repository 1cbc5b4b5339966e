#pragma once

#include "emulator/api/queue.h"

size_t tsrt_total_memory(void);
void tsrt_free_everything(void);

// Memory that a graph allocates has one address, in every run, for as long as the graph lasts.
cudaError_t tsrt_allocation_task(tsrt_task *task, void **pointer, size_t size);
cudaError_t tsrt_free_task(tsrt_task *task, void *pointer);
