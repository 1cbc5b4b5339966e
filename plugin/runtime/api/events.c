#include "runtime/api/capture.h"
#include "runtime/api/streams.h"

#include <stdlib.h>

struct CUevent_st {
    unsigned flags;
    // Its last record is a moment, or else a place in a capture.
    tsrt_moment *moment;
    tsrt_capture *capture;
    tsrt_nodes frontier;
};

static void forget_record(void *object) {
    cudaEvent_t event = object;
    tsrt_drop(event->moment);
    tsrt_drop(event->capture);
    free(event->frontier.items);
    *event = (struct CUevent_st){event->flags};
}

static const tsrt_kind EVENT = {forget_record};

static cudaError_t check(cudaEvent_t event) {
    return tsrt_is_handle(&EVENT, event) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

static cudaError_t check_uncaptured(cudaEvent_t event) {
    return check(event) ?: event->capture ? cudaErrorCapturedEvent : cudaSuccess;
}

static cudaError_t create(cudaEvent_t *event, unsigned flags) {
    if (!event || flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess))
        return cudaErrorInvalidValue;
    *event = tsrt_issue(tsrt_create(&EVENT, sizeof **event));
    (*event)->flags = flags;
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return TSRT_CALL(create(event, cudaEventDefault));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    return TSRT_CALL(create(event, flags));
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return TSRT_CALL(check(event) ?: (tsrt_withdraw(event), cudaSuccess));
}

static void reach(const tsrt_task *task) {
    tsrt_moment *moment = task->object;
    moment->is_reached = true;
    clock_gettime(CLOCK_MONOTONIC, &moment->time);
}

static cudaError_t record(cudaEvent_t event, cudaStream_t stream) {
    forget_record(event);
    if (stream->capture) {
        event->capture = tsrt_retain(stream->capture);
        tsrt_add_nodes(&event->frontier, stream->frontier.items, stream->frontier.count);
    } else {
        event->moment = tsrt_create(NULL, sizeof(tsrt_moment));
        tsrt_enqueue(stream,
                     (tsrt_task){cudaGraphNodeTypeEventRecord, tsrt_retain(event->moment), reach});
    }
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return TSRT_CALL(check(event) ?: tsrt_find_stream(&stream) ?: tsrt_check_implicit_capture(stream) ?: record(event, stream));
}

static cudaError_t await(cudaStream_t stream, cudaEvent_t event) {
    if (event->capture)
        return tsrt_join_capture(stream, event->capture, event->frontier);
    if (!event->moment)
        return cudaSuccess;
    if (stream->capture)
        return tsrt_spoil_capture(stream->capture, cudaErrorStreamCaptureIsolation);
    return tsrt_submit(stream, (tsrt_task){cudaGraphNodeTypeWaitEvent, tsrt_retain(event->moment)});
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return TSRT_CALL(check(event) ?: tsrt_valid_if(!flags) ?: tsrt_find_stream(&stream) ?: await(stream, event));
}

static cudaError_t synchronize(cudaEvent_t event) {
    return event->moment ? tsrt_wait_for(event->moment) : cudaSuccess;
}

static cudaError_t query(cudaEvent_t event) {
    tsrt_pump();
    return event->moment && !event->moment->is_reached ? cudaErrorNotReady : synchronize(event);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return TSRT_CALL(check_uncaptured(event) ?: query(event));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return TSRT_CALL(check_uncaptured(event) ?: synchronize(event));
}

static cudaError_t check_timed(cudaEvent_t event) {
    cudaError_t error = check_uncaptured(event);
    if (!error && (!event->moment || event->flags & cudaEventDisableTiming))
        return cudaErrorInvalidResourceHandle;
    return error ?: query(event);
}

static float milliseconds_between(struct timespec start, struct timespec end) {
    return (float)((double)(end.tv_sec - start.tv_sec) * 1e3 +
                   (double)(end.tv_nsec - start.tv_nsec) / 1e6);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return TSRT_CALL(check_timed(start) ?: check_timed(end) ?: TSRT_GIVE(milliseconds, milliseconds_between(start->moment->time, end->moment->time)));
}
