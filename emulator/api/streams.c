// Gives work to streams, and waits for them.
#include "emulator/api/streams.h"

#include "emulator/api/capture.h"
#include "emulator/api/order.h"

cudaError_t tsrt_submit(cudaStream_t stream, tsrt_task task) {
    cudaError_t error = tsrt_find_stream(&stream) ?: tsrt_check_implicit_capture(stream);
    if (!error && task.type == cudaGraphNodeTypeKernel && task.launch.device != stream->device)
        error = cudaErrorInvalidResourceHandle;
    tsrt_sign_task(&task);
    if (error)
        tsrt_drop(task.object);
    else if (stream->capture)
        error = tsrt_capture_task(stream, task);
    else
        tsrt_enqueue(stream, task);
    return error;
}

cudaError_t tsrt_pass_through(cudaStream_t stream) {
    cudaError_t error = tsrt_find_stream(&stream);
    if (!error && !stream->capture)
        tsrt_enqueue(stream, (tsrt_task){cudaGraphNodeTypeEmpty});
    return error;
}

cudaError_t tsrt_synchronize_stream(cudaStream_t stream) {
    return tsrt_find_stream(&stream) ?: tsrt_forbid_capture(stream) ?: tsrt_wait_until_idle(stream);
}

cudaError_t tsrt_synchronize_device(void) {
    return tsrt_forbid_capture(NULL) ?: tsrt_wait_until_idle(NULL);
}

static cudaError_t query(cudaStream_t stream) {
    tsrt_pump();
    return tsrt_is_idle(stream) ? tsrt_wait_until_idle(stream) : cudaErrorNotReady;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return TSRT_CALL(tsrt_find_stream(&stream) ?: tsrt_forbid_capture(stream) ?: query(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return TSRT_CALL(tsrt_synchronize_stream(stream));
}

cudaError_t cudaDeviceSynchronize(void) {
    return TSRT_CALL(tsrt_synchronize_device());
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                                  unsigned flags) {
    tsrt_task task = {cudaGraphNodeTypeHost, .call = {NULL, callback, stream, data}};
    return TSRT_CALL(tsrt_valid_if(callback && !flags) ?: tsrt_find_stream(&stream) ?: tsrt_forbid_capture(stream) ?: tsrt_submit(stream, task));
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
    tsrt_task task = {cudaGraphNodeTypeHost, .call = {function, .data = data}};
    return TSRT_CALL(tsrt_valid_if(function) ?: tsrt_submit(stream, task));
}
