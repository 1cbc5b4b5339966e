// Each call of cuBLAS becomes a job in its stream. When its turn comes, the job's matrices are
// checked against the allocations. One that lies outside them is a fault, as in a kernel.
#pragma once

#include "emulator/api/queue.h"
#include "emulator/libraries/blas/matrices.h"

// The values of cublasStatus_t.
typedef enum {
    TSRT_BLAS_SUCCESS,
    TSRT_BLAS_NOT_INITIALIZED,
    TSRT_BLAS_INVALID_VALUE = 7,
    TSRT_BLAS_MAPPING_ERROR = 11,
    TSRT_BLAS_EXECUTION_FAILED = 13,
    TSRT_BLAS_NOT_SUPPORTED = 15,
} tsrt_blas_status;

typedef struct {
    cudaStream_t stream;
    int has_device_scalars, math_mode, atomics_mode, multiprocessors;
} tsrt_blas_handle;

// A scalar on the host is read at the call, and one on the device when the job runs.
typedef struct {
    tsrt_matrix on_device;
    tsrt_number value;
} tsrt_scalar;

enum { TSRT_JOB_MATRICES = 6 };

typedef struct tsrt_job {
    const char *call;
    // For one member of the batch. It must admit each matrix before it touches it.
    bool (*run)(const struct tsrt_job *job);
    int64_t batch;
    tsrt_scalar alpha, beta;
    union {
        struct {
            tsrt_matrix a, b, c, d, bias, auxiliary;
        };
        tsrt_matrix matrices[TSRT_JOB_MATRICES];
    };
    unsigned variant; // For `run`.
} tsrt_job;

static inline tsrt_blas_status tsrt_blas_valid_if(bool is_valid) {
    return is_valid ? TSRT_BLAS_SUCCESS : TSRT_BLAS_INVALID_VALUE;
}

// Says so on stderr.
tsrt_blas_status tsrt_blas_unsupported(const char *call, const char *with_what);

tsrt_blas_handle *tsrt_create_blas_handle(void);
tsrt_blas_status tsrt_check_blas_handle(const tsrt_blas_handle *handle);

tsrt_blas_status tsrt_take_scalar(tsrt_scalar *scalar, const char *name, const void *place,
                                  tsrt_element type, bool is_on_device);
// The handle must have been checked.
tsrt_blas_status tsrt_submit_job(const tsrt_blas_handle *handle, const tsrt_job *job);
// For a job whose `d` is a result that lies where the handle's scalars do.
tsrt_blas_status tsrt_submit_for_result(const tsrt_blas_handle *handle, tsrt_job job);

// False after a fault.
bool tsrt_admit_matrix(const tsrt_job *job, const tsrt_matrix *matrix, bool writes);
