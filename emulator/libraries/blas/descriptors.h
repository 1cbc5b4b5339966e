// cuBLASLt's descriptors. A program may keep one on its stack, so each fits cuBLASLt's own size.
#pragma once

#include "emulator/libraries/blas/jobs.h"

typedef struct {
    tsrt_element type;
    int32_t order;
    int64_t rows, columns, leading, batch_stride, plane_offset;
    int32_t batch, has_list;
} tsrt_layout;

typedef struct {
    int32_t compute_type, pointer_mode, fill_mode, multiprocessors;
    tsrt_element scale_type;
    tsrt_transposition how_a, how_b, how_c;
    uint32_t epilogue;
    int32_t bias_type, auxiliary_type; // -1 for that of D.
    void *bias, *auxiliary;
    int64_t bias_stride, auxiliary_leading, auxiliary_stride;
    void *scales[7]; // They are for 8-bit floats, which are not supported.
    int8_t accumulates_fast;
} tsrt_matmul;
