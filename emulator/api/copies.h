#pragma once

#include "emulator/api/queue.h"

cudaMemcpy3DParms tsrt_flat_copy(void *to, const void *from, size_t size, cudaMemcpyKind kind);
// These check a graph's nodes.
cudaError_t tsrt_copy_task(tsrt_task *task, const cudaMemcpy3DParms *copy);
cudaError_t tsrt_fill_task(tsrt_task *task, const cudaMemsetParams *fill);

// Which kind of function the program has called: cudaMemcpy, cudaMemcpyAsync or cudaMemcpyPeer.
typedef enum { TSRT_PLAIN_COPY, TSRT_ASYNC_COPY, TSRT_PEER_COPY } tsrt_copy_form;
// These two wait if the call would on a GPU.
cudaError_t tsrt_submit_copy(const cudaMemcpy3DParms *copy, cudaStream_t stream,
                             tsrt_copy_form form);
cudaError_t tsrt_submit_fill(tsrt_task task, cudaStream_t stream, bool is_async);
