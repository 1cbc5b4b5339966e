// Defines the functions of cuBLAS, which come in families.
#pragma once

#include "emulator/libraries/blas/jobs.h"

// Defines NAME, with sizes of the type `int`, and NAME_64. FORM(size) gives the parameters after
// the handle. `result` is evaluated if the handle is valid.
#define TSRT_BLAS(name, FORM, result)                                                              \
    tsrt_blas_status name(tsrt_blas_handle *handle, FORM(int)) {                                   \
        return tsrt_check_blas_handle(handle) ?: (result);                                         \
    }                                                                                              \
    tsrt_blas_status name##_64(tsrt_blas_handle *handle, FORM(int64_t)) {                          \
        return tsrt_check_blas_handle(handle) ?: (result);                                         \
    }

#define TSRT_EACH_PRECISION(FAMILY)                                                                \
    FAMILY(S, TSRT_F32)                                                                            \
    FAMILY(D, TSRT_F64)                                                                            \
    FAMILY(C, TSRT_COMPLEX_F32)                                                                    \
    FAMILY(Z, TSRT_COMPLEX_F64)

static inline tsrt_blas_status tsrt_take_factors(const tsrt_blas_handle *handle, tsrt_job *job,
                                                 const void *alpha, const void *beta,
                                                 tsrt_element type) {
    return tsrt_take_scalar(&job->alpha, "alpha", alpha, type, handle->has_device_scalars)
               ?: tsrt_take_scalar(&job->beta, "beta", beta, type, handle->has_device_scalars);
}
