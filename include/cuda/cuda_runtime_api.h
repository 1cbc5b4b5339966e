#pragma once
#include "driver_types.h"
#ifdef __cplusplus
extern "C" {
#endif
cudaError_t cudaMalloc(void **pointer, size_t size);
cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags __TS_DEFAULT(1));
cudaError_t cudaFree(void *pointer);
cudaError_t cudaMemset(void *to, int value, size_t size);
cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind);
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaGetLastError(void);
const char *cudaGetErrorName(cudaError_t error);
const char *cudaGetErrorString(cudaError_t error);
#ifdef __cplusplus
}
#endif
