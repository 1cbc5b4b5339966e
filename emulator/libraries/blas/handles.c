// cuBLAS's handles and their modes, and its copies between the host and the device.
#include "emulator/api/order.h"
#include "emulator/api/releases.h"
#include "emulator/checks/record.h"
#include "emulator/libraries/blas/jobs.h"

tsrt_blas_status cublasCreate_v2(tsrt_blas_handle **handle) {
    tsrt_tell_supervisor(TS_EVENT_BLAS);
    if (handle)
        *handle = tsrt_create_blas_handle();
    return tsrt_blas_valid_if(handle);
}

static tsrt_blas_status destroy(tsrt_blas_handle *handle) {
    pthread_mutex_lock(&tsrt_api_lock);
    tsrt_withdraw(handle);
    tsrt_note_awaited_device(tsrt_current_device()); // On a GPU, this call waits for the device.
    pthread_mutex_unlock(&tsrt_api_lock);
    return TSRT_BLAS_SUCCESS;
}

tsrt_blas_status cublasDestroy_v2(tsrt_blas_handle *handle) {
    return tsrt_check_blas_handle(handle) ?: destroy(handle);
}

// A handle of cuBLAS may serve as one of cuBLASLt.
tsrt_blas_status cublasLtCreate(tsrt_blas_handle **handle)
    __attribute__((alias("cublasCreate_v2")));
tsrt_blas_status cublasLtDestroy(tsrt_blas_handle *handle)
    __attribute__((alias("cublasDestroy_v2")));

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SETTING(name, type, field, is_valid)                                                         \
    tsrt_blas_status cublasSet##name(tsrt_blas_handle *handle, type value) {                         \
        return tsrt_check_blas_handle(handle) ?: tsrt_blas_valid_if(is_valid)                      \
                   ?: (handle->field = value, TSRT_BLAS_SUCCESS); \
    }                                                                                                \
    tsrt_blas_status cublasGet##name(tsrt_blas_handle *handle, type *value) {                        \
        return tsrt_check_blas_handle(handle) ?: tsrt_blas_valid_if(value)                         \
                   ?: (*value = handle->field, TSRT_BLAS_SUCCESS); \
    }
// NOLINTEND(bugprone-macro-parentheses)

SETTING(Stream_v2, cudaStream_t, stream, true)
SETTING(PointerMode_v2, int, has_device_scalars, value == 0 || value == 1)
// These three are remembered, but change nothing.
SETTING(MathMode, int, math_mode, value >= 0)
SETTING(AtomicsMode, int, atomics_mode, value == 0 || value == 1)
SETTING(SmCountTarget, int, multiprocessors, value >= 0)

// No workspace is needed.
tsrt_blas_status cublasSetWorkspace_v2(tsrt_blas_handle *handle, void *workspace) {
    return tsrt_check_blas_handle(handle) ?: tsrt_blas_valid_if((uintptr_t)workspace % 256 == 0);
}

tsrt_blas_status cublasGetVersion_v2(tsrt_blas_handle *handle, int *version) {
    (void)handle;
    return tsrt_blas_valid_if(!TSRT_GIVE(version, tsrt_runtime_version() * 10));
}

static tsrt_blas_status transfer(int64_t rows, int64_t columns, int64_t size, const void *from,
                                 int64_t from_leading, void *to, int64_t to_leading,
                                 cudaMemcpyKind kind, const cudaStream_t *stream) {
    if (rows < 0 || columns < 0 || size <= 0 || from_leading <= 0 || to_leading <= 0)
        return TSRT_BLAS_INVALID_VALUE;
    cudaMemcpy3DParms copy = {.srcPtr = {(void *)from, from_leading * size},
                              .dstPtr = {to, to_leading * size},
                              .extent = {rows * size, columns, 1},
                              .kind = kind};
    if (rows == from_leading && rows == to_leading) {
        copy.srcPtr.pitch = copy.dstPtr.pitch = copy.extent.width *= columns;
        copy.extent.height = 1;
    }
    cudaError_t error = stream ? cudaMemcpy3DAsync(&copy, *stream) : cudaMemcpy3D(&copy) ?: cudaStreamSynchronize(NULL);
    return error ? TSRT_BLAS_MAPPING_ERROR : TSRT_BLAS_SUCCESS;
}

// clang-format off
#define PLACES(size) size bytes, const void *from, size from_step, void *to, size to_step
#define TRANSFER(rows, columns, kind, stream) \
    { return TSRT_FORWARD(transfer(rows, columns, bytes, from, from_step, to, to_step, kind, stream)); }
#define TRANSFERS(verb, suffix, size, kind) \
    tsrt_blas_status cublas##verb##Vector##suffix(size n, PLACES(size)) TRANSFER(1, n, kind, NULL) \
    tsrt_blas_status cublas##verb##Matrix##suffix(size m, size n, PLACES(size)) \
        TRANSFER(m, n, kind, NULL) \
    tsrt_blas_status cublas##verb##VectorAsync##suffix(size n, PLACES(size), cudaStream_t stream) \
        TRANSFER(1, n, kind, &stream) \
    tsrt_blas_status cublas##verb##MatrixAsync##suffix(size m, size n, PLACES(size), \
                                                       cudaStream_t stream) \
        TRANSFER(m, n, kind, &stream)

TRANSFERS(Set, , int, cudaMemcpyHostToDevice)
TRANSFERS(Get, , int, cudaMemcpyDeviceToHost)
TRANSFERS(Set, _64, int64_t, cudaMemcpyHostToDevice)
TRANSFERS(Get, _64, int64_t, cudaMemcpyDeviceToHost)
// clang-format on
