#include "emulator/api/handles.h"

#include "emulator/api/streams.h"

#include <string.h>
#include <unistd.h>

void tsrt_write_handle(char *handle, tsrt_handle_kind kind, const tsrt_share *share) {
    memset(handle, 0, CUDA_IPC_HANDLE_SIZE);
    handle[0] = (char)kind;
    memcpy(handle + 1, share, sizeof *share);
}

cudaError_t tsrt_read_handle(const char *handle, tsrt_handle_kind kind, tsrt_share *share) {
    memcpy(share, handle + 1, sizeof *share);
    if (handle[0] != (char)kind)
        return cudaErrorInvalidValue;
    return share->process == getpid() ? cudaErrorDeviceUninitialized : cudaSuccess;
}

static cudaError_t export(cudaIpcMemHandle_t *handle, const tsrt_region *region) {
    tsrt_share share;
    if (!handle || !region || region->kind != TSRT_DEVICE || tsrt_is_imported(region))
        return cudaErrorInvalidValue;
    if (!tsrt_export(region, &share))
        return cudaErrorMapBufferObjectFailed;
    tsrt_write_handle(handle->reserved, TSRT_MEMORY_HANDLE, &share);
    return cudaSuccess;
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *pointer) {
    return TSRT_CALL(export(handle, tsrt_region_at(pointer)));
}

static cudaError_t import(void **pointer, const cudaIpcMemHandle_t *handle) {
    tsrt_share share;
    cudaError_t error = tsrt_read_handle(handle->reserved, TSRT_MEMORY_HANDLE, &share);
    if (error)
        return error;
    *pointer = tsrt_import(&share);
    return *pointer ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaIpcOpenMemHandle(void **pointer, cudaIpcMemHandle_t handle, unsigned flags) {
    return TSRT_CALL(tsrt_valid_if(pointer && flags == cudaIpcMemLazyEnablePeerAccess)
                         ?: import(pointer, &handle));
}

static cudaError_t close_import(const void *pointer) {
    const tsrt_region *region = tsrt_region_at(pointer);
    if (!region || region->start != pointer || !tsrt_is_imported(region))
        return cudaErrorInvalidValue;
    tsrt_release(region);
    return cudaSuccess;
}

cudaError_t cudaIpcCloseMemHandle(void *pointer) {
    return TSRT_CALL(tsrt_synchronize_device() ?: close_import(pointer));
}
