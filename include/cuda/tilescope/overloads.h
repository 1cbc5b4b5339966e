// The forms of the runtime API that only C++ has.
#pragma once

#include "../cuda_runtime_api.h"

#define __TS_FORWARDS __TS_SEAMLESS cudaError_t

template <class T> __TS_FORWARDS cudaMalloc(T **pointer, size_t size) {
    return cudaMalloc((void **)pointer, size);
}

template <class T>
__TS_FORWARDS cudaMallocManaged(T **pointer, size_t size, unsigned flags = cudaMemAttachGlobal) {
    return cudaMallocManaged((void **)pointer, size, flags);
}

template <class T>
__TS_FORWARDS cudaMallocPitch(T **pointer, size_t *pitch, size_t width, size_t height) {
    return cudaMallocPitch((void **)pointer, pitch, width, height);
}

template <class T> __TS_FORWARDS cudaMallocAsync(T **pointer, size_t size, cudaStream_t stream) {
    return cudaMallocAsync((void **)pointer, size, stream);
}

template <class T> __TS_FORWARDS cudaMallocHost(T **pointer, size_t size, unsigned flags = 0) {
    return cudaHostAlloc((void **)pointer, size, flags);
}

template <class T> __TS_FORWARDS cudaHostAlloc(T **pointer, size_t size, unsigned flags) {
    return cudaHostAlloc((void **)pointer, size, flags);
}

template <class T>
__TS_FORWARDS cudaHostGetDevicePointer(T **on_device, void *on_host, unsigned flags) {
    return cudaHostGetDevicePointer((void **)on_device, on_host, flags);
}

__TS_FORWARDS cudaEventCreate(cudaEvent_t *event, unsigned flags) {
    return cudaEventCreateWithFlags(event, flags);
}

// Symbols.

#define __TS_SYMBOL ((const void *)__builtin_addressof(symbol))

template <class T> __TS_FORWARDS cudaGetSymbolAddress(void **pointer, const T &symbol) {
    return cudaGetSymbolAddress(pointer, __TS_SYMBOL);
}

template <class T> __TS_FORWARDS cudaGetSymbolSize(size_t *size, const T &symbol) {
    return cudaGetSymbolSize(size, __TS_SYMBOL);
}

template <class T>
__TS_FORWARDS cudaMemcpyToSymbol(const T &symbol, const void *from, size_t size, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbol(__TS_SYMBOL, from, size, offset, kind);
}

template <class T>
__TS_FORWARDS cudaMemcpyFromSymbol(void *to, const T &symbol, size_t size, size_t offset = 0,
                                   cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbol(to, __TS_SYMBOL, size, offset, kind);
}

template <class T>
__TS_FORWARDS
cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t size, size_t offset = 0,
                        cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
    return cudaMemcpyToSymbolAsync(__TS_SYMBOL, from, size, offset, kind, stream);
}

template <class T>
__TS_FORWARDS cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t size, size_t offset = 0,
                                        cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                        cudaStream_t stream = 0) {
    return cudaMemcpyFromSymbolAsync(to, __TS_SYMBOL, size, offset, kind, stream);
}

// Kernels.

template <class T>
__TS_FORWARDS cudaLaunchKernel(T *kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared = 0, cudaStream_t stream = 0) {
    return cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}

template <class T>
__TS_FORWARDS cudaLaunchCooperativeKernel(T *kernel, dim3 grid, dim3 block, void **arguments,
                                          size_t shared = 0, cudaStream_t stream = 0) {
    return cudaLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, shared,
                                       stream);
}

template <class T> struct __ts_undeduced { typedef T type; };

template <class... Parameters>
__TS_FORWARDS cudaLaunchKernelEx(const cudaLaunchConfig_t *configuration,
                                 void (*kernel)(Parameters...),
                                 typename __ts_undeduced<Parameters>::type... arguments) {
    void *addresses[] = {(void *)__builtin_addressof(arguments)..., nullptr};
    return cudaLaunchKernelExC(configuration, (const void *)kernel, addresses);
}

template <class T> __TS_FORWARDS cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *kernel) {
    return cudaFuncGetAttributes(attributes, (const void *)kernel);
}

template <class T> __TS_FORWARDS cudaFuncGetName(const char **name, T *kernel) {
    return cudaFuncGetName(name, (const void *)kernel);
}

template <class T>
__TS_FORWARDS cudaFuncSetAttribute(T *kernel, cudaFuncAttribute attribute, int value) {
    return cudaFuncSetAttribute((const void *)kernel, attribute, value);
}

template <class T> __TS_FORWARDS cudaFuncSetCacheConfig(T *kernel, cudaFuncCache preference) {
    return cudaFuncSetCacheConfig((const void *)kernel, preference);
}

template <class T>
__TS_FORWARDS cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *tiles, T kernel, int threads,
                                                            size_t shared) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(tiles, (const void *)kernel, threads,
                                                         shared);
}

// The largest tile that keeps the most threads resident, and the grid that fills the device.
template <class SharedFor, class T>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *grid, int *block, T kernel,
                                                           SharedFor shared_for, int limit = 0) {
    int multiprocessors = 0, most = 0;
    cudaError_t error = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    if (!grid || !block || limit < 0)
        return cudaErrorInvalidValue;
    *grid = *block = 0;
    for (int threads = limit && limit < 1024 ? limit : 1024; threads && !error;
         threads = (threads - 1) / 32 * 32) {
        int tiles = 0;
        error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&tiles, kernel, threads,
                                                              shared_for(threads));
        if (tiles * threads > most) {
            most = tiles * threads;
            *grid = tiles * multiprocessors;
            *block = threads;
        }
    }
    return error;
}

template <class T>
__TS_FORWARDS cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, T kernel, size_t shared = 0,
                                                 int limit = 0) {
    return cudaOccupancyMaxPotentialBlockSizeVariableSMem(
        grid, block, kernel, [shared](int) { return shared; }, limit);
}

// As CUDA 11 and 12 spelled them.

__TS_SEAMLESS cudaMemLocation __ts_location_of(int device) {
    return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice,
            device};
}

__TS_FORWARDS cudaMemPrefetchAsync(const void *pointer, size_t size, int device,
                                   cudaStream_t stream = 0) {
    return cudaMemPrefetchAsync(pointer, size, __ts_location_of(device), 0, stream);
}

__TS_FORWARDS cudaMemAdvise(const void *pointer, size_t size, cudaMemoryAdvise advice, int device) {
    return cudaMemAdvise(pointer, size, advice, __ts_location_of(device));
}

__TS_FORWARDS cudaGraphInstantiate(cudaGraphExec_t *program, cudaGraph_t graph, cudaGraphNode_t *,
                                   char *, size_t) {
    return cudaGraphInstantiate(program, graph, 0);
}

__TS_FORWARDS cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                       const cudaGraphNode_t *to, size_t count) {
    return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}

__TS_FORWARDS cudaGraphExecUpdate(cudaGraphExec_t program, cudaGraph_t graph,
                                  cudaGraphNode_t *culprit, cudaGraphExecUpdateResult *result) {
    cudaGraphExecUpdateResultInfo outcome = {cudaGraphExecUpdateError, nullptr, nullptr};
    cudaError_t error = cudaGraphExecUpdate(program, graph, &outcome);
    if (culprit)
        *culprit = outcome.errorNode;
    if (result)
        *result = outcome.result;
    return error;
}

#undef __TS_SYMBOL
#undef __TS_FORWARDS
