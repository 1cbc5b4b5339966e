// D = epilogue(alpha A B + beta C), which all of cuBLAS's products come down to.
#pragma once

#include "emulator/libraries/blas/jobs.h"

// A product's `variant`. These are the bits of cublasLtEpilogue_t.
enum {
    TSRT_RELU = 2,
    TSRT_ADD_BIAS = 4,
    TSRT_RELU_GRADIENT = 8,
    TSRT_BIAS_GRADIENT = 16, // The sums of D's rows.
    TSRT_GELU = 32,
    TSRT_GELU_GRADIENT = 64,
    TSRT_AUXILIARY = 128, // GELU's input, or a bit for each element that ReLU let through.
    TSRT_SUM_ROWS_OF_A = 256,
    TSRT_SUM_COLUMNS_OF_B = 512,
};

// It fills in `run`.
tsrt_blas_status tsrt_submit_product(const tsrt_blas_handle *handle, tsrt_job job);
// The `run` of a job for D = alpha A + beta B.
bool tsrt_add_matrices(const tsrt_job *job);
// The type of alpha and beta, for a cublasComputeType_t. False if there is no such type.
bool tsrt_find_scale_type(tsrt_element *type, int compute_type, tsrt_element result_type);
