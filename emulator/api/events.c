#include "emulator/api/capture.h"
#include "emulator/api/handles.h"
#include "emulator/api/streams.h"

#include <stdlib.h>

struct CUevent_st {
    unsigned flags;
    tsrt_tally *tally; // With cudaEventInterprocess.
    // Its last record is a moment, or else a place in a capture.
    tsrt_moment *moment;
    tsrt_capture *capture;
    tsrt_nodes frontier;
};

static void forget_record(cudaEvent_t event) {
    tsrt_drop(event->moment);
    tsrt_drop(event->capture);
    free(event->frontier.items);
    *event = (struct CUevent_st){event->flags, event->tally};
}

static void finish_event(void *event) {
    forget_record(event);
    tsrt_drop(((cudaEvent_t)event)->tally);
}

static const tsrt_kind EVENT = {finish_event};

static void begin_moment(cudaEvent_t event, uint64_t record) {
    forget_record(event);
    event->moment = tsrt_new_moment();
    *event->moment = (tsrt_moment){.tally = tsrt_retain(event->tally), .record = record};
}

// Another process may have recorded it since.
static tsrt_moment *last_moment(cudaEvent_t event) {
    uint64_t record = event->tally ? event->tally->counts->recorded : 0;
    if (record > (event->moment ? event->moment->record : 0))
        begin_moment(event, record);
    return event->moment;
}

static cudaError_t check(cudaEvent_t event) {
    return tsrt_is_handle(&EVENT, event) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

static cudaError_t check_uncaptured(cudaEvent_t event) {
    return check(event) ?: event->capture ? cudaErrorCapturedEvent : cudaSuccess;
}

static cudaError_t issue(cudaEvent_t *event, unsigned flags, tsrt_tally *tally) {
    *event = tsrt_issue(tsrt_create(&EVENT, sizeof **event));
    **event = (struct CUevent_st){flags, tally};
    return cudaSuccess;
}

static cudaError_t create(cudaEvent_t *event, unsigned flags) {
    if (!event || flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess))
        return cudaErrorInvalidValue;
    if (!(flags & cudaEventInterprocess))
        return issue(event, flags, NULL);
    if (!(flags & cudaEventDisableTiming))
        return cudaErrorInvalidValue;
    tsrt_tally *tally = tsrt_new_tally();
    return tally ? issue(event, flags, tally) : cudaErrorMemoryAllocation;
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

static cudaError_t record(cudaEvent_t event, cudaStream_t stream) {
    if (stream->capture) {
        forget_record(event);
        event->capture = tsrt_retain(stream->capture);
        tsrt_add_nodes(&event->frontier, stream->frontier.items, stream->frontier.count);
    } else {
        begin_moment(event, event->tally ? ++event->tally->counts->recorded : 0);
        tsrt_enqueue(stream, tsrt_recording_task(event->moment));
    }
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return TSRT_CALL(check(event) ?: tsrt_find_stream(&stream) ?: tsrt_check_implicit_capture(stream) ?: record(event, stream));
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    return flags ? TSRT_CALL(tsrt_unsupported("a graph's event nodes", ""))
                 : cudaEventRecord(event, stream);
}

static cudaError_t await(cudaStream_t stream, cudaEvent_t event) {
    if (event->capture)
        return tsrt_join_capture(stream, event->capture, event->frontier);
    if (!last_moment(event))
        return cudaSuccess;
    if (stream->capture)
        return tsrt_spoil_capture(stream->capture, cudaErrorStreamCaptureIsolation);
    return tsrt_submit(stream, (tsrt_task){cudaGraphNodeTypeWaitEvent, tsrt_retain(event->moment)});
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return TSRT_CALL(check(event) ?: tsrt_valid_if(!flags) ?: tsrt_find_stream(&stream) ?: await(stream, event));
}

static cudaError_t synchronize(cudaEvent_t event) {
    return last_moment(event) ? tsrt_wait_for(event->moment) : cudaSuccess;
}

static cudaError_t query(cudaEvent_t event) {
    tsrt_pump();
    if (!last_moment(event))
        return cudaSuccess;
    return tsrt_is_reached(event->moment) ? tsrt_wait_for(event->moment) : cudaErrorNotReady;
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

static cudaError_t export(cudaIpcEventHandle_t *handle, cudaEvent_t event) {
    if (!event->tally || event->tally->has_joined)
        return cudaErrorInvalidResourceHandle;
    event->tally->is_known_elsewhere = true;
    tsrt_write_handle(handle->reserved, TSRT_EVENT_HANDLE, &event->tally->share);
    return cudaSuccess;
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t *handle, cudaEvent_t event) {
    return TSRT_CALL(tsrt_valid_if(handle) ?: check(event) ?: export(handle, event));
}

static cudaError_t import(cudaEvent_t *event, const tsrt_share *share) {
    tsrt_tally *tally = tsrt_join_tally(share);
    if (tally)
        tally->is_known_elsewhere = true;
    return tally ? issue(event, cudaEventInterprocess | cudaEventDisableTiming, tally)
                 : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t *event, cudaIpcEventHandle_t handle) {
    tsrt_share share;
    return TSRT_CALL(tsrt_valid_if(event) ?: tsrt_read_handle(handle.reserved, TSRT_EVENT_HANDLE, &share) ?: import(event, &share));
}
