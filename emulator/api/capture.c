#include "emulator/api/capture.h"

#include "emulator/api/streams.h"

#include <stdlib.h>
#include <sys/queue.h>

struct tsrt_capture {
    LIST_ENTRY(tsrt_capture) links;
    uint64_t id;
    cudaGraph_t graph; // NULL once it has ended.
    bool owns_graph, is_spoiled;
    pthread_t thread;
    cudaStreamCaptureMode mode;
    cudaStream_t *streams; // It began in the first.
    size_t stream_count;
};

static LIST_HEAD(, tsrt_capture) captures;
static __thread cudaStreamCaptureMode mode_of_thread;

cudaError_t tsrt_spoil_capture(tsrt_capture *capture, cudaError_t error) {
    capture->is_spoiled = true;
    return error;
}

cudaError_t tsrt_check_implicit_capture(cudaStream_t stream) {
    if (!tsrt_is_legacy(stream))
        return cudaSuccess;
    for (tsrt_capture *each = LIST_FIRST(&captures); each; each = LIST_NEXT(each, links))
        for (size_t index = 0; index < each->stream_count; index++)
            if (tsrt_is_blocking(each->streams[index]) &&
                each->streams[index]->device == stream->device)
                return tsrt_spoil_capture(each, cudaErrorStreamCaptureImplicit);
    return cudaSuccess;
}

cudaError_t tsrt_forbid_capture(cudaStream_t stream) {
    tsrt_capture *capture = stream ? stream->capture : LIST_FIRST(&captures);
    while (!stream && capture && !pthread_equal(capture->thread, pthread_self()))
        capture = LIST_NEXT(capture, links);
    return capture ? tsrt_spoil_capture(capture, cudaErrorStreamCaptureUnsupported)
                   : tsrt_check_implicit_capture(stream);
}

static bool forbids_unsafe_calls(const tsrt_capture *capture) {
    if (pthread_equal(capture->thread, pthread_self()))
        return capture->mode != cudaStreamCaptureModeRelaxed &&
               mode_of_thread != cudaStreamCaptureModeRelaxed;
    return capture->mode == cudaStreamCaptureModeGlobal &&
           mode_of_thread == cudaStreamCaptureModeGlobal;
}

cudaError_t tsrt_forbid_unsafe_call(void) {
    for (tsrt_capture *each = LIST_FIRST(&captures); each; each = LIST_NEXT(each, links))
        if (forbids_unsafe_calls(each))
            return tsrt_spoil_capture(each, cudaErrorStreamCaptureUnsupported);
    return cudaSuccess;
}

static cudaError_t exchange_mode(cudaStreamCaptureMode *mode) {
    cudaStreamCaptureMode earlier = mode_of_thread;
    mode_of_thread = *mode;
    return TSRT_GIVE(mode, earlier);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
    return TSRT_CALL(tsrt_valid_if(mode && *mode <= cudaStreamCaptureModeRelaxed)
                         ?: exchange_mode(mode));
}

cudaError_t tsrt_capture_task(cudaStream_t stream, tsrt_task task) {
    if (stream->capture->is_spoiled) {
        tsrt_drop(task.object);
        return cudaErrorStreamCaptureInvalidated;
    }
    cudaGraphNode_t node =
        tsrt_add_node(stream->capture->graph, task, stream->frontier.items, stream->frontier.count);
    stream->frontier.count = 0;
    tsrt_add_nodes(&stream->frontier, &node, 1);
    return cudaSuccess;
}

cudaError_t tsrt_join_capture(cudaStream_t stream, tsrt_capture *capture, tsrt_nodes frontier) {
    if (!capture->graph)
        return cudaErrorInvalidValue;
    if (tsrt_is_legacy(stream))
        return tsrt_spoil_capture(capture, cudaErrorStreamCaptureImplicit);
    if (stream->capture && stream->capture != capture)
        return tsrt_spoil_capture(capture, cudaErrorStreamCaptureMerge);
    if (!stream->capture) {
        stream->capture = capture;
        capture->streams =
            tsrt_resize(capture->streams, capture->stream_count + 1, sizeof(cudaStream_t));
        capture->streams[capture->stream_count++] = tsrt_retain(stream);
    }
    tsrt_add_nodes(&stream->frontier, frontier.items, frontier.count);
    return cudaSuccess;
}

// `graph` is NULL for a new one.
static cudaError_t begin(cudaStream_t stream, cudaGraph_t graph, tsrt_nodes after,
                         cudaStreamCaptureMode mode) {
    static uint64_t count;
    if (mode > cudaStreamCaptureModeRelaxed)
        return cudaErrorInvalidValue;
    if (tsrt_is_legacy(stream))
        return cudaErrorStreamCaptureUnsupported;
    if (stream->capture)
        return cudaErrorIllegalState;
    tsrt_capture *capture = tsrt_create(NULL, sizeof *capture);
    *capture = (tsrt_capture){.id = ++count,
                              .graph = tsrt_retain(graph ?: tsrt_new_graph()),
                              .owns_graph = !graph,
                              .thread = pthread_self(),
                              .mode = mode};
    LIST_INSERT_HEAD(&captures, capture, links);
    return tsrt_join_capture(stream, capture, after);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    return TSRT_CALL(tsrt_find_stream(&stream) ?: begin(stream, NULL, (tsrt_nodes){0}, mode));
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t *after,
                                          const cudaGraphEdgeData *edges, size_t count,
                                          cudaStreamCaptureMode mode) {
    return TSRT_CALL(tsrt_find_stream(&stream) ?: tsrt_check_nodes(graph, after, count) ?: tsrt_check_edges(edges) ?: begin(stream, graph, (tsrt_nodes){count, (cudaGraphNode_t *)after}, mode));
}

// Whether the first stream has waited for all that the others were given.
static bool is_joined(const tsrt_capture *capture) {
    tsrt_nodes all = capture->graph->nodes, last = capture->streams[0]->frontier;
    bool *is_awaited = tsrt_create(NULL, all.count), are_all = true;
    for (size_t index = 0; index < last.count; index++)
        is_awaited[last.items[index]->index] = true;
    for (size_t index = all.count; index--;)
        for (size_t edge = 0; is_awaited[index] && edge < all.items[index]->after.count; edge++)
            is_awaited[all.items[index]->after.items[edge]->index] = true;
    for (size_t stream = 1; stream < capture->stream_count; stream++)
        for (size_t index = 0; index < capture->streams[stream]->frontier.count; index++)
            are_all &= is_awaited[capture->streams[stream]->frontier.items[index]->index];
    tsrt_drop(is_awaited);
    return are_all;
}

static cudaError_t end(cudaStream_t stream, cudaGraph_t *graph) {
    tsrt_capture *capture = stream->capture;
    if (!capture)
        return cudaErrorIllegalState;
    if (stream != capture->streams[0])
        return tsrt_spoil_capture(capture, cudaErrorStreamCaptureUnmatched);
    cudaError_t error = cudaSuccess;
    if (capture->is_spoiled)
        error = cudaErrorStreamCaptureInvalidated;
    else if (!is_joined(capture))
        error = cudaErrorStreamCaptureUnjoined;
    for (size_t index = 0; index < capture->stream_count; index++) {
        capture->streams[index]->capture = NULL;
        capture->streams[index]->frontier.count = 0;
        tsrt_drop(capture->streams[index]);
    }
    if (graph)
        *graph = error ? NULL : capture->graph;
    if (capture->owns_graph && (error || !graph))
        tsrt_withdraw(capture->graph);
    tsrt_drop(capture->graph);
    capture->graph = NULL;
    free(capture->streams);
    LIST_REMOVE(capture, links);
    tsrt_drop(capture);
    return error;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    return TSRT_CALL(tsrt_find_stream(&stream) ?: end(stream, graph));
}

static cudaError_t describe(cudaStream_t stream, cudaStreamCaptureStatus *status,
                            unsigned long long *id, cudaGraph_t *graph,
                            const cudaGraphNode_t **after, size_t *count) {
    const tsrt_capture *capture = stream->capture;
    if (!capture)
        return TSRT_GIVE(status, cudaStreamCaptureStatusNone);
    (void)TSRT_GIVE(id, capture->id);
    (void)TSRT_GIVE(graph, capture->graph);
    (void)TSRT_GIVE(after, stream->frontier.items);
    (void)TSRT_GIVE(count, stream->frontier.count);
    return TSRT_GIVE(status, capture->is_spoiled ? cudaStreamCaptureStatusInvalidated
                                                 : cudaStreamCaptureStatusActive);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **after, const cudaGraphEdgeData **edges,
                                     size_t *count) {
    (void)TSRT_GIVE(edges, NULL);
    return TSRT_CALL(tsrt_find_stream(&stream)
                         ?: describe(stream, status, id, graph, after, count));
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
    return cudaStreamGetCaptureInfo(stream, status, NULL, NULL, NULL, NULL, NULL);
}

static cudaError_t move_frontier(cudaStream_t stream, const cudaGraphNode_t *after, size_t count,
                                 bool replaces) {
    cudaError_t error = stream->capture ? tsrt_check_nodes(stream->capture->graph, after, count)
                                        : cudaErrorIllegalState;
    if (error)
        return error;
    // `after` may be the frontier itself.
    tsrt_nodes moved = {0};
    tsrt_add_nodes(&moved, stream->frontier.items, replaces ? 0 : stream->frontier.count);
    tsrt_add_nodes(&moved, after, count);
    free(stream->frontier.items);
    stream->frontier = moved;
    return cudaSuccess;
}

cudaError_t cudaStreamUpdateCaptureDependencies_v2(cudaStream_t stream, cudaGraphNode_t *after,
                                                   const cudaGraphEdgeData *edges, size_t count,
                                                   unsigned flags) {
    return TSRT_CALL(tsrt_find_stream(&stream) ?: tsrt_check_edges(edges) ?: move_frontier(stream, after, count, flags == cudaStreamSetCaptureDependencies));
}
