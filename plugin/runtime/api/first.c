#include "cuda/cuda_runtime_api.h"
#include "runtime/memory/regions.h"
#include <string.h>

static cudaError_t last;
static uint64_t newest;

cudaError_t cudaDeviceSynchronize(void) {
    while (newest && !tsrt_has_ended(newest))
        if (!tsrt_run())
            tsrt_wait_in_vain((void (*)(void))tsrt_multiprocessors);
    return tsrt_sticky_error;
}
int __ts_submit(const struct __ts_launch *launch) {
    if (cudaDeviceSynchronize())
        return tsrt_sticky_error;
    newest = tsrt_start(launch);
    while (!tsrt_has_ended(newest) && tsrt_run()) {
    }
    return 0;
}
cudaError_t cudaMalloc(void **pointer, size_t size) {
    return (*pointer = tsrt_allocate(TSRT_DEVICE, size)) ? 0 : (last = cudaErrorMemoryAllocation);
}
cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags) {
    (void)flags;
    return (*pointer = tsrt_allocate(TSRT_MANAGED, size)) ? 0 : (last = cudaErrorMemoryAllocation);
}
cudaError_t cudaFree(void *pointer) {
    cudaError_t error = cudaDeviceSynchronize();
    if (tsrt_region_at(pointer))
        tsrt_release(tsrt_region_at(pointer));
    return error;
}
cudaError_t cudaMemset(void *to, int value, size_t size) {
    cudaError_t error = cudaDeviceSynchronize();
    tsrt_note_copy(memset(to, value, size), NULL, size);
    return error;
}
cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind) {
    (void)kind;
    cudaError_t error = cudaDeviceSynchronize();
    tsrt_note_copy(memmove(to, from, size), from, size);
    return error;
}
cudaError_t cudaGetLastError(void) {
    return last;
}
const char *cudaGetErrorName(cudaError_t error) {
    switch (error) {
#define __TS_ERROR(name, value) case name: return #name;
#include "cuda/tilescope/errors.h"
    }
    return "unrecognized error code";
}
const char *cudaGetErrorString(cudaError_t error) {
    return error ? cudaGetErrorName(error) : "no error";
}
