#pragma once

#include "emulator/api/queue.h"

// Turns a handle, or the name of a default stream, into the stream itself.
cudaError_t tsrt_find_stream(cudaStream_t *stream);
// Queues the task, or captures it. It takes over the task's reference, also when it fails.
cudaError_t tsrt_submit(cudaStream_t stream, tsrt_task task);
// For work that does nothing here. It still orders the legacy stream with the blocking ones.
cudaError_t tsrt_pass_through(cudaStream_t stream);
// NULL is the legacy stream here.
cudaError_t tsrt_synchronize_stream(cudaStream_t stream);
cudaError_t tsrt_synchronize_device(void);
