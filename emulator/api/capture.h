// Streams that record their work as a graph instead of doing it.
#pragma once

#include "emulator/api/graphs.h"

// Takes over the task's reference.
cudaError_t tsrt_capture_task(cudaStream_t stream, tsrt_task task);
// The stream waits for an event that was recorded at this place in a capture.
cudaError_t tsrt_join_capture(cudaStream_t stream, tsrt_capture *capture, tsrt_nodes frontier);
// Returns `error`, after which the capture can only be ended.
cudaError_t tsrt_spoil_capture(tsrt_capture *capture, cudaError_t error);
// Refuses work for the legacy stream while a stream that it would wait for is capturing.
cudaError_t tsrt_check_implicit_capture(cudaStream_t stream);
// For a call that cannot be captured. NULL stands for the whole device.
cudaError_t tsrt_forbid_capture(cudaStream_t stream);
// For a call such as cudaMalloc, which a graph would not repeat. The captures' modes decide.
cudaError_t tsrt_forbid_unsafe_call(void);
