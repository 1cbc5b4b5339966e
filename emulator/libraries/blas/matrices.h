// The numbers, vectors and matrices that cuBLAS's calls name. A vector is a matrix of one column.
#pragma once

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The values of cudaDataType.
typedef enum {
    TSRT_F32,
    TSRT_F64,
    TSRT_F16,
    TSRT_S8,
    TSRT_COMPLEX_F32,
    TSRT_COMPLEX_F64,
    TSRT_U8 = 8,
    TSRT_S32 = 10,
    TSRT_BF16 = 14,
    TSRT_S64 = 24,
} tsrt_element;

// The values of cublasOperation_t.
typedef enum { TSRT_AS_IT_IS, TSRT_TRANSPOSED, TSRT_CONJUGATE_TRANSPOSED } tsrt_transposition;

typedef double complex tsrt_number;

typedef struct {
    const char *name; // As cuBLAS's manual has it.
    const void *start;
    tsrt_element type;
    int64_t rows, columns;
    int64_t row_step, column_step, batch_step; // In elements.
    bool is_conjugate;
    bool is_list; // `start` is a device's array with a pointer for each matrix of the batch.
} tsrt_matrix;

// 0 for a type that is not supported.
size_t tsrt_element_size(tsrt_element type);
tsrt_number tsrt_load_number(const void *place, tsrt_element type);
void tsrt_store_number(void *place, tsrt_element type, tsrt_number value);

static inline bool tsrt_is_complex(tsrt_element type) {
    return type == TSRT_COMPLEX_F32 || type == TSRT_COMPLEX_F64;
}

// A real infinity must not get an imaginary part that is NaN.
static inline tsrt_number tsrt_times(tsrt_number first, tsrt_number second) {
    return cimag(first) == 0 && cimag(second) == 0 ? creal(first) * creal(second) : first * second;
}

static inline void *tsrt_element_at(const tsrt_matrix *matrix, int64_t row, int64_t column) {
    return (char *)matrix->start + (row * matrix->row_step + column * matrix->column_step) *
                                       (int64_t)tsrt_element_size(matrix->type);
}

static inline tsrt_number tsrt_get_element(const tsrt_matrix *matrix, int64_t row, int64_t column) {
    tsrt_number value = tsrt_load_number(tsrt_element_at(matrix, row, column), matrix->type);
    return matrix->is_conjugate ? conj(value) : value;
}

static inline void tsrt_set_element(const tsrt_matrix *matrix, int64_t row, int64_t column,
                                    tsrt_number value) {
    tsrt_store_number(tsrt_element_at(matrix, row, column), matrix->type, value);
}

// With a negative step, the first element is the last in memory.
tsrt_matrix tsrt_vector(const char *name, const void *start, tsrt_element type, int64_t count,
                        int64_t step);
// One that is stored by columns, and has these sizes after its transposition.
tsrt_matrix tsrt_operand_matrix(const char *name, const void *start, tsrt_element type,
                                int64_t rows, int64_t columns, int64_t leading,
                                tsrt_transposition how);
tsrt_matrix tsrt_transpose(tsrt_matrix matrix, tsrt_transposition how);
