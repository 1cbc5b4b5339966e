// Makes streams, and finds the one that a handle names.
#include "emulator/api/streams.h"

#include "emulator/checks/detector.h"

#include <stdlib.h>

enum { LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5 };

static void finish_stream(void *stream) {
    free(((cudaStream_t)stream)->frontier.items);
    tsrt_empty_past(&((cudaStream_t)stream)->past);
}

static const tsrt_kind STREAM = {finish_stream};

static cudaStream_t new_stream(tsrt_stream_kind kind) {
    static uint32_t of_kind[TSRT_CREATED + 1];
    static uint64_t count;
    cudaStream_t stream = tsrt_issue(tsrt_create(&STREAM, sizeof *stream));
    stream->device = tsrt_current_device();
    stream->id = ++count;
    tsrt_watches_constants |= count > 1 && tsrt_detects_races();
    stream->name = (struct tsrt_stream_name){kind, ++of_kind[kind], stream->device};
    return stream;
}

static cudaStream_t of_current_device(cudaStream_t *streams) {
    cudaStream_t *own = &streams[tsrt_current_device()];
    return *own =
               *own ?: new_stream(streams == tsrt_legacy_streams ? TSRT_LEGACY : TSRT_PER_THREAD);
}

cudaError_t tsrt_find_stream(cudaStream_t *stream) {
    static __thread cudaStream_t per_thread[TSRT_MOST_DEVICES];
    cudaStream_t legacy = of_current_device(tsrt_legacy_streams);
    if (*stream == cudaStreamPerThread || (!*stream && tsrt_is_per_thread_call))
        *stream = of_current_device(per_thread);
    else if (!*stream || *stream == cudaStreamLegacy)
        *stream = legacy;
    return tsrt_is_handle(&STREAM, *stream) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

static cudaError_t create(cudaStream_t *handle, unsigned flags, int priority) {
    if (!handle || flags & ~cudaStreamNonBlocking)
        return cudaErrorInvalidValue;
    of_current_device(tsrt_legacy_streams);
    cudaStream_t stream = *handle = new_stream(TSRT_CREATED);
    stream->flags = flags;
    stream->priority = priority > LEAST_PRIORITY      ? LEAST_PRIORITY
                       : priority < GREATEST_PRIORITY ? GREATEST_PRIORITY
                                                      : priority;
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    return TSRT_CALL(create(stream, cudaStreamDefault, 0));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    return TSRT_CALL(create(stream, flags, 0));
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
    return TSRT_CALL(create(stream, flags, priority));
}

static cudaError_t destroy(cudaStream_t stream) {
    if (!tsrt_is_handle(&STREAM, stream))
        return cudaErrorInvalidResourceHandle;
    tsrt_withdraw(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return TSRT_CALL(destroy(stream));
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    (void)TSRT_GIVE(least, LEAST_PRIORITY);
    (void)TSRT_GIVE(greatest, GREATEST_PRIORITY);
    return TSRT_CALL(cudaSuccess);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
    return TSRT_CALL(tsrt_find_stream(&stream) ?: TSRT_GIVE(flags, stream->flags));
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) {
    return TSRT_CALL(tsrt_find_stream(&stream) ?: TSRT_GIVE(priority, stream->priority));
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device) {
    return TSRT_CALL(tsrt_find_stream(&stream) ?: TSRT_GIVE(device, stream->device));
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id) {
    return TSRT_CALL(tsrt_find_stream(&stream) ?: TSRT_GIVE(id, stream->id));
}

// A stream's attributes change only its speed.
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue *value) {
    bool is_known = attribute == cudaStreamAttributeAccessPolicyWindow ||
                    attribute == cudaStreamAttributePriority;
    return TSRT_CALL(tsrt_find_stream(&stream) ?: tsrt_valid_if(is_known && value));
}
