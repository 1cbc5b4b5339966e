// What mma.h asks of the runtime. Each call waits for the whole warp.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum __ts_role { __ts_matrix_a, __ts_matrix_b, __ts_accumulator };
// clang-format off
enum __ts_element {
    __ts_s8, __ts_u8, __ts_f16, __ts_bf16, __ts_tf32, __ts_f32, __ts_s32, __ts_f64
};
// clang-format on

// A fragment's kind: a byte each for its role and its element, and for its matrix's extents.
#define __TS_KIND(role, element, rows, columns)                                                    \
    ((role) | (element) << 8 | (rows) << 16 | (columns) << 24)

void __ts_load_fragment(void *fragment, const void *matrix, unsigned stride, unsigned kind,
                        int is_by_columns);
void __ts_store_fragment(const void *fragment, void *matrix, unsigned stride, unsigned kind,
                         int is_by_columns);
// d = a * b + c
void __ts_multiply_fragments(void *d, const void *a, const void *b, const void *c, unsigned d_kind,
                             unsigned a_kind, unsigned b_kind, unsigned c_kind, int saturates);
float __ts_to_tf32(float value);

#ifdef __cplusplus
}
#endif
