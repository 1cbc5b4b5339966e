// Level 1 of cuBLAS. Sums are taken in double precision, and rounded once.
#include "emulator/libraries/blas/cpu.h"
#include "emulator/libraries/blas/entries.h"
#include "emulator/libraries/blas/products.h"

#include <math.h>
#include <string.h>

static tsrt_number at(const tsrt_matrix *vector, int64_t index) {
    return tsrt_get_element(vector, index, 0);
}

// Reductions of `a`, and for a dot product `b`, into `d`.

enum { DOT, NORM, SUM, LARGEST, SMALLEST };

static double size_at(const tsrt_matrix *vector, int64_t index) {
    tsrt_number value = at(vector, index);
    return fabs(creal(value)) + fabs(cimag(value));
}

// It counts from 1, as Fortran does.
static int64_t find_extreme(const tsrt_matrix *vector, double sign) {
    int64_t best = 0;
    for (int64_t index = 1; index < vector->rows; index++)
        if (sign * size_at(vector, index) > sign * size_at(vector, best))
            best = index;
    return vector->rows ? best + 1 : 0;
}

// The squares of doubles need the range of a long double.
static double norm(const tsrt_matrix *vector) {
    long double sum = 0;
    for (int64_t index = 0; index < vector->rows; index++) {
        long double complex value = at(vector, index);
        sum += creall(value) * creall(value) + cimagl(value) * cimagl(value);
    }
    return (double)sqrtl(sum);
}

static tsrt_number reduction(const tsrt_job *job) {
    if (job->variant == NORM)
        return norm(&job->a);
    if (job->variant == LARGEST || job->variant == SMALLEST)
        return (double)find_extreme(&job->a, job->variant == LARGEST ? 1 : -1);
    tsrt_number sum = 0;
    for (int64_t index = 0; index < job->a.rows; index++)
        sum += job->variant == DOT ? tsrt_times(at(&job->a, index), at(&job->b, index))
                                   : size_at(&job->a, index);
    return sum;
}

static bool run_reduction(const tsrt_job *job) {
    if (!tsrt_admit_matrix(job, &job->a, false) || !tsrt_admit_matrix(job, &job->b, false) ||
        !tsrt_admit_matrix(job, &job->d, true))
        return false;
    tsrt_set_element(&job->d, 0, 0, reduction(job));
    return true;
}

static tsrt_blas_status reduce(const tsrt_blas_handle *handle, const char *call, unsigned variant,
                               tsrt_matrix x, void *result, tsrt_element type) {
    x.rows = x.row_step > 0 ? x.rows : 0;
    tsrt_job job = {call,
                    run_reduction,
                    1,
                    .a = x,
                    .d = tsrt_vector("result", result, type, 1, 1),
                    .variant = variant};
    return tsrt_submit_for_result(handle, job);
}

static tsrt_blas_status dot(const tsrt_blas_handle *handle, const char *call, bool is_conjugate,
                            tsrt_matrix x, tsrt_matrix y, void *result, tsrt_element type) {
    x.is_conjugate = is_conjugate;
    tsrt_job job = {call,   run_reduction, 1,
                    .a = x, .b = y,        .d = tsrt_vector("result", result, type, 1, 1)};
    return tsrt_submit_for_result(handle, job);
}

// Changes of `a` and `b` in place.

enum { COPY, SWAP, ROTATE, TRANSFORM };

// rotm's parameters are a flag, and a matrix of 2 by 2 of which the flag may imply a part.
static void read_transform(double h[4], const tsrt_matrix *parameters) {
    double flag = creal(at(parameters, 0));
    for (int index = 0; index < 4; index++) {
        bool is_diagonal = index == 0 || index == 3;
        if (flag == -2)
            h[index] = is_diagonal;
        else if (flag == 0 && is_diagonal)
            h[index] = 1;
        else if (flag == 1 && !is_diagonal)
            h[index] = index == 1 ? -1 : 1;
        else
            h[index] = creal(at(parameters, index + 1));
    }
}

static void rotate(const tsrt_job *job) {
    tsrt_number cosine = creal(job->alpha.value), sine = job->beta.value;
    tsrt_number h[4] = {cosine, -conj(sine), sine, cosine};
    if (job->variant == TRANSFORM) {
        double real[4];
        read_transform(real, &job->d);
        for (int index = 0; index < 4; index++)
            h[index] = real[index];
    }
    for (int64_t index = 0; index < job->a.rows; index++) {
        tsrt_number x = at(&job->a, index), y = at(&job->b, index);
        tsrt_set_element(&job->a, index, 0, tsrt_times(h[0], x) + tsrt_times(h[2], y));
        tsrt_set_element(&job->b, index, 0, tsrt_times(h[1], x) + tsrt_times(h[3], y));
    }
}

// Programs move other data as floats, so every bit is kept.
static void move(const tsrt_job *job) {
    size_t size = tsrt_element_size(job->a.type);
    for (int64_t index = 0; index < job->a.rows; index++) {
        void *x = tsrt_element_at(&job->a, index, 0), *y = tsrt_element_at(&job->b, index, 0);
        tsrt_number former;
        memcpy(&former, y, size);
        memmove(y, x, size);
        if (job->variant == SWAP)
            memcpy(x, &former, size);
    }
}

static bool run_change(const tsrt_job *job) {
    if (!tsrt_admit_matrix(job, &job->a, job->variant != COPY) ||
        !tsrt_admit_matrix(job, &job->b, true) || !tsrt_admit_matrix(job, &job->d, false))
        return false;
    (job->variant >= ROTATE ? rotate : move)(job);
    return true;
}

static tsrt_blas_status copy(const tsrt_blas_handle *handle, const char *call, unsigned variant,
                             tsrt_matrix x, tsrt_matrix y) {
    if (x.type != y.type)
        return tsrt_blas_unsupported(call, " with this mix of types");
    return tsrt_submit_job(handle,
                           &(tsrt_job){call, run_change, 1, .a = x, .b = y, .variant = variant});
}

static tsrt_element real_type(tsrt_element type) {
    return type == TSRT_COMPLEX_F32 ? TSRT_F32 : type == TSRT_COMPLEX_F64 ? TSRT_F64 : type;
}

static tsrt_blas_status rot(const tsrt_blas_handle *handle, const char *call, tsrt_matrix x,
                            tsrt_matrix y, const void *c, const void *s, tsrt_element type) {
    tsrt_job job = {call, run_change, 1, .a = x, .b = y, .variant = ROTATE};
    return tsrt_take_scalar(&job.alpha, "c", c, real_type(type), handle->has_device_scalars)
               ?: tsrt_take_scalar(&job.beta, "s", s, type, handle->has_device_scalars)
               ?: tsrt_submit_job(handle, &job);
}

static tsrt_blas_status rotm(const tsrt_blas_handle *handle, const char *call, tsrt_matrix x,
                             tsrt_matrix y, const void *parameters) {
    tsrt_job job = {call,
                    run_change,
                    1,
                    .a = x,
                    .b = y,
                    .d = tsrt_vector("param", parameters, x.type, 5, 1),
                    .variant = TRANSFORM};
    return tsrt_submit_for_result(handle, job);
}

static tsrt_blas_status axpy(const tsrt_blas_handle *handle, const char *call, const void *alpha,
                             tsrt_element type, tsrt_matrix x, tsrt_matrix y) {
    tsrt_job job = {call, tsrt_add_matrices, 1, .beta.value = 1, .a = x, .b = y, .d = y};
    return tsrt_take_scalar(&job.alpha, "alpha", alpha, type, handle->has_device_scalars)
               ?: tsrt_submit_job(handle, &job);
}

// Unlike a sum of matrices, it keeps a NaN when alpha is 0.
static bool run_scaling(const tsrt_job *job) {
    if (!tsrt_admit_matrix(job, &job->a, true))
        return false;
    for (int64_t index = 0; index < job->a.rows; index++)
        tsrt_set_element(&job->a, index, 0, tsrt_times(job->alpha.value, at(&job->a, index)));
    return true;
}

static tsrt_blas_status scal(const tsrt_blas_handle *handle, const char *call, const void *alpha,
                             tsrt_element type, tsrt_matrix x) {
    tsrt_job job = {call, run_scaling, x.row_step > 0, .a = x};
    return tsrt_take_scalar(&job.alpha, "alpha", alpha, type, handle->has_device_scalars)
               ?: tsrt_submit_job(handle, &job);
}

// rotg and rotmg work on scalars alone, which the CPU's BLAS can take wherever they are.
static tsrt_blas_status find_rotation(const tsrt_blas_handle *handle, const char *call,
                                      const char *routine, void *const scalars[5]) {
    if (handle->has_device_scalars)
        return tsrt_blas_unsupported(call, " with scalars on the device");
    void (*find)(void *, void *, void *, void *, void *) =
        tsrt_load_cpu_blas() ? tsrt_cpu_routine(routine) : NULL;
    if (!find)
        return TSRT_BLAS_NOT_SUPPORTED;
    find(scalars[0], scalars[1], scalars[2], scalars[3], scalars[4]);
    return TSRT_BLAS_SUCCESS;
}

// clang-format off
#define X(type) tsrt_vector("x", x, type, n, incx)
#define Y(type) tsrt_vector("y", y, type, n, incy)
#define INDEX_TYPE (sizeof n == sizeof(int) ? TSRT_S32 : TSRT_S64)

#define ONE(size) size n, void *x, size incx, void *result
#define TWO(size) size n, void *x, size incx, void *y, size incy
#define TWO_AND_RESULT(size) TWO(size), void *result
#define ROTATION(size) TWO(size), const void *c, const void *s
#define SCALED(size) size n, const void *alpha, void *x, size incx
#define SCALED_AND_Y(size) SCALED(size), void *y, size incy

#define SCAL(name, scale, type) TSRT_BLAS(name, SCALED, scal(handle, __func__, alpha, scale, X(type)))
#define ROT(name, sine, type) \
    TSRT_BLAS(name, ROTATION, rot(handle, __func__, X(type), Y(type), c, s, sine))
#define CHANGES(letter, type) \
    TSRT_BLAS(cublas##letter##axpy_v2, SCALED_AND_Y, \
              axpy(handle, __func__, alpha, type, X(type), Y(type))) \
    TSRT_BLAS(cublas##letter##copy_v2, TWO, copy(handle, __func__, COPY, X(type), Y(type))) \
    TSRT_BLAS(cublas##letter##swap_v2, TWO, copy(handle, __func__, SWAP, X(type), Y(type))) \
    SCAL(cublas##letter##scal_v2, type, type) \
    ROT(cublas##letter##rot_v2, type, type)

TSRT_EACH_PRECISION(CHANGES)
SCAL(cublasCsscal_v2, TSRT_F32, TSRT_COMPLEX_F32)
SCAL(cublasZdscal_v2, TSRT_F64, TSRT_COMPLEX_F64)
ROT(cublasCsrot_v2, TSRT_F32, TSRT_COMPLEX_F32)
ROT(cublasZdrot_v2, TSRT_F64, TSRT_COMPLEX_F64)
TSRT_BLAS(cublasSrotm_v2, TWO_AND_RESULT, rotm(handle, __func__, X(TSRT_F32), Y(TSRT_F32), result))
TSRT_BLAS(cublasDrotm_v2, TWO_AND_RESULT, rotm(handle, __func__, X(TSRT_F64), Y(TSRT_F64), result))

#define REDUCE(name, variant, type, result_type) \
    TSRT_BLAS(name, ONE, reduce(handle, __func__, variant, X(type), result, result_type))
#define REDUCTIONS(letters, index_letters, type) \
    REDUCE(cublas##letters##nrm2_v2, NORM, type, real_type(type)) \
    REDUCE(cublas##letters##asum_v2, SUM, type, real_type(type)) \
    REDUCE(cublas##index_letters##amax_v2, LARGEST, type, INDEX_TYPE) \
    REDUCE(cublas##index_letters##amin_v2, SMALLEST, type, INDEX_TYPE)
#define DOT_PRODUCT(name, is_conjugate, type) \
    TSRT_BLAS(name, TWO_AND_RESULT, dot(handle, __func__, is_conjugate, X(type), Y(type), result, type))

REDUCTIONS(S, Is, TSRT_F32)
REDUCTIONS(D, Id, TSRT_F64)
REDUCTIONS(Sc, Ic, TSRT_COMPLEX_F32)
REDUCTIONS(Dz, Iz, TSRT_COMPLEX_F64)
DOT_PRODUCT(cublasSdot_v2, false, TSRT_F32)
DOT_PRODUCT(cublasDdot_v2, false, TSRT_F64)
DOT_PRODUCT(cublasCdotu_v2, false, TSRT_COMPLEX_F32)
DOT_PRODUCT(cublasZdotu_v2, false, TSRT_COMPLEX_F64)
DOT_PRODUCT(cublasCdotc_v2, true, TSRT_COMPLEX_F32)
DOT_PRODUCT(cublasZdotc_v2, true, TSRT_COMPLEX_F64)

// The type of the computation comes last in most of these, and changes nothing.
#define X_EX(size) void *x, tsrt_element type_x, size incx
#define Y_EX(size) void *y, tsrt_element type_y, size incy
#define INDEX_EX(size) size n, X_EX(size), void *result
#define ONE_EX(size) INDEX_EX(size), tsrt_element type
#define TWO_EX(size) size n, X_EX(size), Y_EX(size)
#define DOT_EX(size) TWO_EX(size), void *result, tsrt_element type
#define ROTATION_EX(size) TWO_EX(size), const void *c, const void *s, tsrt_element type
#define SCALED_EX(size) size n, const void *alpha, tsrt_element type, X_EX(size)
#define AXPY_EX(size) SCALED_EX(size), Y_EX(size)

TSRT_BLAS(cublasAxpyEx, AXPY_EX, axpy(handle, __func__, alpha, type, X(type_x), Y(type_y)))
TSRT_BLAS(cublasScalEx, SCALED_EX, scal(handle, __func__, alpha, type, X(type_x)))
TSRT_BLAS(cublasCopyEx, TWO_EX, copy(handle, __func__, COPY, X(type_x), Y(type_y)))
TSRT_BLAS(cublasSwapEx, TWO_EX, copy(handle, __func__, SWAP, X(type_x), Y(type_y)))
TSRT_BLAS(cublasRotEx, ROTATION_EX, rot(handle, __func__, X(type_x), Y(type_y), c, s, type))
TSRT_BLAS(cublasDotEx, DOT_EX, dot(handle, __func__, false, X(type_x), Y(type_y), result, type))
TSRT_BLAS(cublasDotcEx, DOT_EX, dot(handle, __func__, true, X(type_x), Y(type_y), result, type))
TSRT_BLAS(cublasNrm2Ex, ONE_EX, reduce(handle, __func__, NORM, X(type_x), result, type))
TSRT_BLAS(cublasAsumEx, ONE_EX, reduce(handle, __func__, SUM, X(type_x), result, type))
TSRT_BLAS(cublasIamaxEx, INDEX_EX, reduce(handle, __func__, LARGEST, X(type_x), result, INDEX_TYPE))
TSRT_BLAS(cublasIaminEx, INDEX_EX, reduce(handle, __func__, SMALLEST, X(type_x), result, INDEX_TYPE))

#define ROTG(name, routine) \
    tsrt_blas_status name(tsrt_blas_handle *handle, void *a, void *b, void *c, void *s) { \
        return tsrt_check_blas_handle(handle) \
                   ?: find_rotation(handle, __func__, routine, (void *[5]){a, b, c, s}); \
    }
#define ROTMG(name, routine) \
    tsrt_blas_status name(tsrt_blas_handle *handle, void *d1, void *d2, void *x, void *y, void *h) { \
        return tsrt_check_blas_handle(handle) \
                   ?: find_rotation(handle, __func__, routine, (void *[5]){d1, d2, x, y, h}); \
    }

ROTG(cublasSrotg_v2, "srotg_")
ROTG(cublasDrotg_v2, "drotg_")
ROTG(cublasCrotg_v2, "crotg_")
ROTG(cublasZrotg_v2, "zrotg_")
ROTMG(cublasSrotmg_v2, "srotmg_")
ROTMG(cublasDrotmg_v2, "drotmg_")
// clang-format on
