#include "emulator/libraries/blas/products.h"

#include "emulator/libraries/blas/cpu.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

// cuBLASLt's GELU is the approximation by tanh.
static const double GELU_SCALE = M_2_SQRTPI * M_SQRT1_2, GELU_CUBIC = 0.044715;

static double gelu_tanh(double x) {
    return tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x));
}

static double gelu_slope(double x) {
    double t = gelu_tanh(x);
    return (1 + t + x * (1 - t * t) * GELU_SCALE * (1 + 3 * GELU_CUBIC * x * x)) / 2;
}

static double activate(const tsrt_job *job, int64_t row, int64_t column, double x) {
    const tsrt_matrix *auxiliary = &job->auxiliary;
    if (job->variant & TSRT_GELU_GRADIENT)
        return x * gelu_slope(creal(tsrt_get_element(auxiliary, row, column)));
    if (job->variant & TSRT_GELU) {
        if (job->variant & TSRT_AUXILIARY)
            tsrt_set_element(auxiliary, row, column, x);
        return x * (1 + gelu_tanh(x)) / 2;
    }
    if (job->variant & TSRT_AUXILIARY) {
        uint8_t *bits = tsrt_element_at(auxiliary, row / 8, column), bit = 1 << row % 8;
        if (job->variant & TSRT_RELU_GRADIENT)
            return *bits & bit ? x : 0;
        *bits = x > 0 ? *bits | bit : *bits & ~bit;
    }
    return x < 0 ? 0 : x;
}

// As in any BLAS, a matrix whose factor is 0 is not read.
static tsrt_number scaled(tsrt_number factor, const tsrt_matrix *matrix, int64_t row,
                          int64_t column) {
    return factor == 0 ? 0 : tsrt_times(factor, tsrt_get_element(matrix, row, column));
}

static void sum_rows(const tsrt_matrix *sums, const tsrt_matrix *matrix) {
    for (int64_t row = 0; row < matrix->rows; row++) {
        tsrt_number sum = 0;
        for (int64_t column = 0; column < matrix->columns; column++)
            sum += tsrt_get_element(matrix, row, column);
        tsrt_set_element(sums, row, 0, sum);
    }
}

static void finish(const tsrt_job *job, tsrt_number alpha, const tsrt_matrix *product) {
    unsigned variant = job->variant;
    for (int64_t column = 0; column < job->d.columns; column++) {
        for (int64_t row = 0; row < job->d.rows; row++) {
            tsrt_number value =
                scaled(alpha, product, row, column) + scaled(job->beta.value, &job->c, row, column);
            if (variant & TSRT_ADD_BIAS)
                value += tsrt_get_element(&job->bias, row, 0);
            if (variant & (TSRT_RELU | TSRT_GELU | TSRT_AUXILIARY))
                value = activate(job, row, column, creal(value));
            tsrt_set_element(&job->d, row, column, value);
            // The gradient is of the values before they are rounded to D's type.
            if (variant & TSRT_BIAS_GRADIENT && product->start)
                tsrt_set_element(product, row, column, value);
        }
    }
    tsrt_matrix columns_of_b = tsrt_transpose(job->b, TSRT_TRANSPOSED);
    if (variant & TSRT_BIAS_GRADIENT)
        sum_rows(&job->bias, product->start ? product : &job->d);
    if (variant & (TSRT_SUM_ROWS_OF_A | TSRT_SUM_COLUMNS_OF_B))
        sum_rows(&job->bias, variant & TSRT_SUM_ROWS_OF_A ? &job->a : &columns_of_b);
}

static bool admit_factors(const tsrt_job *job) {
    return tsrt_admit_matrix(job, &job->a, false) && tsrt_admit_matrix(job, &job->b, false);
}

static bool multiply(const tsrt_job *job) {
    unsigned variant = job->variant;
    tsrt_number alpha = job->a.columns ? job->alpha.value : 0;
    bool reads_factors = alpha != 0 || variant & (TSRT_SUM_ROWS_OF_A | TSRT_SUM_COLUMNS_OF_B);
    if ((reads_factors && !admit_factors(job)) ||
        (job->beta.value != 0 && !tsrt_admit_matrix(job, &job->c, false)) ||
        !tsrt_admit_matrix(job, &job->bias, !(variant & TSRT_ADD_BIAS)) ||
        !tsrt_admit_matrix(job, &job->auxiliary, variant & (TSRT_RELU | TSRT_GELU)) ||
        !tsrt_admit_matrix(job, &job->d, true))
        return false;
    tsrt_matrix product = alpha != 0 ? tsrt_multiply_on_cpu(&job->a, &job->b) : (tsrt_matrix){0};
    finish(job, alpha, &product);
    free((void *)product.start);
    return true;
}

bool tsrt_add_matrices(const tsrt_job *job) {
    if ((job->alpha.value != 0 && !tsrt_admit_matrix(job, &job->a, false)) ||
        (job->beta.value != 0 && !tsrt_admit_matrix(job, &job->b, false)) ||
        !tsrt_admit_matrix(job, &job->d, true))
        return false;
    tsrt_job sum = *job;
    sum.c = job->b;
    finish(&sum, job->alpha.value, &job->a);
    return true;
}

tsrt_blas_status tsrt_submit_product(const tsrt_blas_handle *handle, tsrt_job job) {
    if (!job.d.rows || !job.d.columns || !job.batch)
        return TSRT_BLAS_SUCCESS;
    if (job.d.rows > INT_MAX || job.d.columns > INT_MAX || job.a.columns > INT_MAX)
        return tsrt_blas_unsupported(job.call, " with a size of 2^31 or more");
    if (job.a.type != job.b.type || tsrt_is_complex(job.a.type) != tsrt_is_complex(job.d.type))
        return tsrt_blas_unsupported(job.call, " with this mix of types");
    job.run = multiply;
    return tsrt_load_cpu_blas() ? tsrt_submit_job(handle, &job) : TSRT_BLAS_NOT_SUPPORTED;
}

bool tsrt_find_scale_type(tsrt_element *type, int compute_type, tsrt_element result_type) {
    // A pedantic form follows each of the first four, and the fast ones compute in 32 bits.
    enum { HALF = 64, SINGLE = 68, DOUBLE = 70, INTEGER = 72, FAST = 74, EMULATED_DOUBLE = 79 };
    bool is_complex = tsrt_is_complex(result_type);
    int plain = compute_type & ~1;
    if (plain == HALF)
        *type = TSRT_F16;
    else if (plain == INTEGER)
        *type = TSRT_S32;
    else if (plain == DOUBLE || compute_type == EMULATED_DOUBLE)
        *type = is_complex ? TSRT_COMPLEX_F64 : TSRT_F64;
    else if (plain == SINGLE || (compute_type >= FAST && compute_type < EMULATED_DOUBLE))
        *type = is_complex ? TSRT_COMPLEX_F32 : TSRT_F32;
    else
        return false;
    return true;
}
