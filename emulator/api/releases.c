#include "emulator/api/releases.h"

#include "emulator/api/calls.h"

enum { OLD = 1, NEW = 2, OLD_VERSION = 12090, NEW_VERSION = 13000 };

static _Atomic int runtimes, compilers;

void tsrt_note_runtime(int release) {
    runtimes |= release < TSRT_NEWEST_RELEASE ? OLD : NEW;
}

void tsrt_note_compiler(int release) {
    compilers |= release < TSRT_NEWEST_RELEASE ? OLD : NEW;
}

static int releases(void) {
    return runtimes ?: compilers ?: NEW;
}

int tsrt_runtime_version(void) {
    return releases() == OLD ? OLD_VERSION : NEW_VERSION;
}

// All the parameters of these functions travel in registers, of which each release reads its own.
typedef union {
    void *pointer;
    size_t size;
    int number;
    cudaMemLocation location;
} word;

#define BY_RELEASE(old, new)                                                                       \
    (releases() == OLD   ? (old)                                                                   \
     : releases() == NEW ? (new)                                                                   \
                         : TSRT_CALL(tsrt_unsupported(                                             \
                               __func__, " in a process that has both CUDA 12 and CUDA 13")))

static cudaMemLocation location_of(int device) {
    if (device == cudaCpuDeviceId)
        return (cudaMemLocation){cudaMemLocationTypeHost};
    return (cudaMemLocation){cudaMemLocationTypeDevice, device};
}

cudaError_t cudaMemPrefetchAsync(const void *start, size_t size, word c, word d, word e) {
    return BY_RELEASE(cudaMemPrefetchAsync_v2(start, size, location_of(c.number), 0, d.pointer),
                      cudaMemPrefetchAsync_v2(start, size, c.location, d.number, e.pointer));
}

cudaError_t cudaMemAdvise(const void *start, size_t size, cudaMemoryAdvise advice, word d) {
    return BY_RELEASE(cudaMemAdvise_v2(start, size, advice, location_of(d.number)),
                      cudaMemAdvise_v2(start, size, advice, d.location));
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to, word d, word e) {
    return BY_RELEASE(cudaGraphAddDependencies_v2(graph, from, to, NULL, d.size),
                      cudaGraphAddDependencies_v2(graph, from, to, d.pointer, e.size));
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                             word d, word e, word f) {
    return BY_RELEASE(cudaGraphAddNode_v2(node, graph, after, NULL, d.size, e.pointer),
                      cudaGraphAddNode_v2(node, graph, after, d.pointer, e.size, f.pointer));
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *after, word c,
                                                word d, word e) {
    return BY_RELEASE(
        cudaStreamUpdateCaptureDependencies_v2(stream, after, NULL, c.size, d.number),
        cudaStreamUpdateCaptureDependencies_v2(stream, after, c.pointer, d.size, e.number));
}

// Names that only CUDA 12 has.

cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus *status,
                                        unsigned long long *id, cudaGraph_t *graph,
                                        const cudaGraphNode_t **after, size_t *count) {
    return cudaStreamGetCaptureInfo(stream, status, id, graph, after, NULL, count);
}

cudaError_t cudaStreamGetCaptureInfo_v3(cudaStream_t stream, cudaStreamCaptureStatus *status,
                                        unsigned long long *id, cudaGraph_t *graph,
                                        const cudaGraphNode_t **after,
                                        const cudaGraphEdgeData **edges, size_t *count) {
    return cudaStreamGetCaptureInfo(stream, status, id, graph, after, edges, count);
}

cudaError_t cudaEventElapsedTime_v2(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return cudaEventElapsedTime(milliseconds, start, end);
}

cudaError_t cudaThreadSynchronize(void) {
    return cudaDeviceSynchronize();
}

cudaError_t cudaThreadExit(void) {
    return cudaDeviceReset();
}

cudaError_t cudaThreadGetLimit(size_t *value, cudaLimit limit) {
    return cudaDeviceGetLimit(value, limit);
}

cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) {
    return cudaDeviceSetLimit(limit, value);
}

cudaError_t cudaThreadGetCacheConfig(cudaFuncCache *preference) {
    return cudaDeviceGetCacheConfig(preference);
}

cudaError_t cudaThreadSetCacheConfig(cudaFuncCache preference) {
    return cudaDeviceSetCacheConfig(preference);
}
