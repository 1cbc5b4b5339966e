// cuBLAS's functions of matrices: the GEMM family, gemv, ger and geam.
#include "emulator/libraries/blas/entries.h"
#include "emulator/libraries/blas/products.h"

#include <stdio.h>

// A matrix as a call gives it.
typedef struct {
    const void *start;
    tsrt_element type;
    int64_t leading;
    tsrt_transposition how;
    int64_t stride;
} argument;

typedef struct {
    int64_t count;
    bool has_lists;
} batch;

static const batch SINGLE = {1};

static tsrt_blas_status take(tsrt_matrix *matrix, const char *call, const char *name,
                             argument given, int64_t rows, int64_t columns, batch members) {
    int64_t least = given.how ? columns : rows;
    if (given.how > TSRT_CONJUGATE_TRANSPOSED || rows < 0 || columns < 0 || members.count < 0)
        return TSRT_BLAS_INVALID_VALUE;
    if (given.leading < (least ?: 1)) {
        fprintf(stderr, "%s was given %ld as the leading dimension of %s, which has %ld rows.\n",
                call, given.leading, name, least);
        return TSRT_BLAS_INVALID_VALUE;
    }
    *matrix =
        tsrt_operand_matrix(name, given.start, given.type, rows, columns, given.leading, given.how);
    matrix->batch_step = given.stride;
    matrix->is_list = members.has_lists;
    return TSRT_BLAS_SUCCESS;
}

static tsrt_blas_status update(const tsrt_blas_handle *handle, tsrt_job *job) {
    job->d = job->c;
    return tsrt_submit_product(handle, *job);
}

static tsrt_blas_status gemm(const tsrt_blas_handle *handle, const char *call, int64_t m, int64_t n,
                             int64_t k, const void *alpha, const void *beta, tsrt_element scale,
                             argument a, argument b, argument c, batch members) {
    tsrt_job job = {call, .batch = members.count};
    return take(&job.a, call, "A", a, m, k, members) ?: take(&job.b, call, "B", b, k, n, members)
               ?: take(&job.c, call, "C", c, m, n, members)
               ?: tsrt_take_factors(handle, &job, alpha, beta, scale) ?: update(handle, &job);
}

static tsrt_blas_status gemm_ex(const tsrt_blas_handle *handle, const char *call, int64_t m,
                                int64_t n, int64_t k, const void *alpha, const void *beta,
                                int compute_type, argument a, argument b, argument c,
                                batch members) {
    tsrt_element scale;
    if (!tsrt_find_scale_type(&scale, compute_type, c.type))
        return tsrt_blas_unsupported(call, " with this type of computation");
    return gemm(handle, call, m, n, k, alpha, beta, scale, a, b, c, members);
}

static tsrt_blas_status gemv(const tsrt_blas_handle *handle, const char *call, int64_t m, int64_t n,
                             const void *alpha, const void *beta, argument a, argument x,
                             argument y, int64_t count) {
    int64_t rows = a.how ? n : m, columns = a.how ? m : n;
    tsrt_job job = {call, .batch = columns ? count : 0};
    job.b = tsrt_vector("x", x.start, x.type, columns, x.leading);
    job.c = tsrt_vector("y", y.start, y.type, rows, y.leading);
    job.b.batch_step = x.stride;
    job.c.batch_step = y.stride;
    return tsrt_blas_valid_if(x.leading && y.leading)
               ?: take(&job.a, call, "A", a, rows, columns, (batch){count})
               ?: tsrt_take_factors(handle, &job, alpha, beta, a.type) ?: update(handle, &job);
}

static tsrt_blas_status ger(const tsrt_blas_handle *handle, const char *call, int64_t m, int64_t n,
                            const void *alpha, argument x, argument y, argument a) {
    tsrt_job job = {call, .batch = 1, .beta.value = 1};
    job.a = tsrt_vector("x", x.start, x.type, m, x.leading);
    job.b = tsrt_transpose(tsrt_vector("y", y.start, y.type, n, y.leading), y.how);
    return tsrt_blas_valid_if(x.leading && y.leading) ?: take(&job.c, call, "A", a, m, n, SINGLE)
               ?: tsrt_take_scalar(&job.alpha, "alpha", alpha, a.type, handle->has_device_scalars)
               ?: update(handle, &job);
}

// A sum may replace one of its terms only if both lie the same way.
static bool may_overwrite(argument term, argument sum) {
    return term.start != sum.start || (!term.how && term.leading == sum.leading);
}

static tsrt_blas_status geam(const tsrt_blas_handle *handle, const char *call, int64_t m, int64_t n,
                             const void *alpha, const void *beta, argument a, argument b,
                             argument c) {
    tsrt_job job = {call, tsrt_add_matrices, 1};
    return tsrt_blas_valid_if(may_overwrite(a, c) && may_overwrite(b, c))
               ?: take(&job.a, call, "A", a, m, n, SINGLE) ?: take(&job.b, call, "B", b, m, n, SINGLE)
               ?: take(&job.d, call, "C", c, m, n, SINGLE)
               ?: tsrt_take_factors(handle, &job, alpha, beta, c.type) ?: tsrt_submit_job(handle, &job);
}

// clang-format off
#define SHAPE(size) \
    tsrt_transposition how_a, tsrt_transposition how_b, size m, size n, size k, const void *alpha
#define PLAIN(size) \
    SHAPE(size), const void *a, size lda, const void *b, size ldb, const void *beta, void *c, size ldc
#define BATCHED(size) PLAIN(size), size count
#define STRIDED(size) \
    SHAPE(size), const void *a, size lda, int64_t stride_a, const void *b, size ldb, \
    int64_t stride_b, const void *beta, void *c, size ldc, int64_t stride_c, size count
#define TYPED(size) \
    SHAPE(size), const void *a, tsrt_element type_a, size lda, const void *b, tsrt_element type_b, \
    size ldb, const void *beta, void *c, tsrt_element type_c, size ldc
// The choice of an algorithm comes last in these three, and changes nothing.
#define PLAIN_EX(size) TYPED(size), int compute_type
#define BATCHED_EX(size) TYPED(size), size count, int compute_type
#define STRIDED_EX(size) \
    SHAPE(size), const void *a, tsrt_element type_a, size lda, int64_t stride_a, const void *b, \
    tsrt_element type_b, size ldb, int64_t stride_b, const void *beta, void *c, tsrt_element type_c, \
    size ldc, int64_t stride_c, size count, int compute_type

#define GEMM(function, scale, type_a, type_b, type_c, stride_a, stride_b, stride_c, ...) \
    function(handle, __func__, m, n, k, alpha, beta, scale, \
             (argument){a, type_a, lda, how_a, stride_a}, (argument){b, type_b, ldb, how_b, stride_b}, \
             (argument){c, type_c, ldc, TSRT_AS_IT_IS, stride_c}, (batch){__VA_ARGS__})
#define PLAIN_GEMM(name, type) TSRT_BLAS(name, PLAIN, GEMM(gemm, type, type, type, type, 0, 0, 0, 1))
#define BATCHED_GEMMS(letter, type) \
    TSRT_BLAS(cublas##letter##gemmBatched, BATCHED, \
              GEMM(gemm, type, type, type, type, 0, 0, 0, count, true)) \
    TSRT_BLAS(cublas##letter##gemmStridedBatched, STRIDED, \
              GEMM(gemm, type, type, type, type, stride_a, stride_b, stride_c, count))
#define GEMMS(letter, type) PLAIN_GEMM(cublas##letter##gemm_v2, type) BATCHED_GEMMS(letter, type)

TSRT_EACH_PRECISION(GEMMS)
PLAIN_GEMM(cublasHgemm, TSRT_F16)
BATCHED_GEMMS(H, TSRT_F16)
PLAIN_GEMM(cublasCgemm3m, TSRT_COMPLEX_F32)
PLAIN_GEMM(cublasZgemm3m, TSRT_COMPLEX_F64)
TSRT_BLAS(cublasSgemmEx, TYPED, GEMM(gemm, TSRT_F32, type_a, type_b, type_c, 0, 0, 0, 1))
TSRT_BLAS(cublasCgemmEx, TYPED, GEMM(gemm, TSRT_COMPLEX_F32, type_a, type_b, type_c, 0, 0, 0, 1))
TSRT_BLAS(cublasGemmEx, PLAIN_EX, GEMM(gemm_ex, compute_type, type_a, type_b, type_c, 0, 0, 0, 1))
TSRT_BLAS(cublasGemmBatchedEx, BATCHED_EX,
          GEMM(gemm_ex, compute_type, type_a, type_b, type_c, 0, 0, 0, count, true))
TSRT_BLAS(cublasGemmStridedBatchedEx, STRIDED_EX,
          GEMM(gemm_ex, compute_type, type_a, type_b, type_c, stride_a, stride_b, stride_c, count))

#define GEMV(size) \
    tsrt_transposition how, size m, size n, const void *alpha, const void *a, size lda, \
    const void *x, size incx, const void *beta, void *y, size incy
#define STRIDED_GEMV(size) \
    tsrt_transposition how, size m, size n, const void *alpha, const void *a, size lda, \
    int64_t stride_a, const void *x, size incx, int64_t stride_x, const void *beta, void *y, \
    size incy, int64_t stride_y, size count
#define GEAM(size) \
    tsrt_transposition how_a, tsrt_transposition how_b, size m, size n, const void *alpha, \
    const void *a, size lda, const void *beta, const void *b, size ldb, void *c, size ldc
#define OTHERS(letter, type) \
    TSRT_BLAS(cublas##letter##gemv_v2, GEMV, \
              gemv(handle, __func__, m, n, alpha, beta, (argument){a, type, lda, how}, \
                   (argument){x, type, incx}, (argument){y, type, incy}, 1)) \
    TSRT_BLAS(cublas##letter##gemvStridedBatched, STRIDED_GEMV, \
              gemv(handle, __func__, m, n, alpha, beta, (argument){a, type, lda, how, stride_a}, \
                   (argument){x, type, incx, .stride = stride_x}, \
                   (argument){y, type, incy, .stride = stride_y}, count)) \
    TSRT_BLAS(cublas##letter##geam, GEAM, \
              geam(handle, __func__, m, n, alpha, beta, (argument){a, type, lda, how_a}, \
                   (argument){b, type, ldb, how_b}, (argument){c, type, ldc}))

TSRT_EACH_PRECISION(OTHERS)

#define OUTER(size) \
    size m, size n, const void *alpha, const void *x, size incx, const void *y, size incy, void *a, \
    size lda
#define GER(name, type, how) \
    TSRT_BLAS(name, OUTER, ger(handle, __func__, m, n, alpha, (argument){x, type, incx}, \
                               (argument){y, type, incy, how}, (argument){a, type, lda}))

GER(cublasSger_v2, TSRT_F32, TSRT_TRANSPOSED)
GER(cublasDger_v2, TSRT_F64, TSRT_TRANSPOSED)
GER(cublasCgeru_v2, TSRT_COMPLEX_F32, TSRT_TRANSPOSED)
GER(cublasZgeru_v2, TSRT_COMPLEX_F64, TSRT_TRANSPOSED)
GER(cublasCgerc_v2, TSRT_COMPLEX_F32, TSRT_CONJUGATE_TRANSPOSED)
GER(cublasZgerc_v2, TSRT_COMPLEX_F64, TSRT_CONJUGATE_TRANSPOSED)
// clang-format on
