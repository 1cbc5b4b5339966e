// cuBLASLt's matmul, and the choice of its algorithm, of which there is one.
#include "emulator/libraries/blas/descriptors.h"
#include "emulator/libraries/blas/entries.h"
#include "emulator/libraries/blas/products.h"

typedef struct {
    uint64_t algorithm[8];
    size_t workspace;
    tsrt_blas_status state;
    float waves;
    int reserved[4];
} heuristic;

enum { BY_COLUMNS, BY_ROWS };

static tsrt_blas_status take(tsrt_job *job, tsrt_matrix *matrix, const char *name,
                             const tsrt_layout *layout, tsrt_transposition how) {
    if (!layout || how > TSRT_CONJUGATE_TRANSPOSED || layout->rows < 0 || layout->columns < 0)
        return TSRT_BLAS_INVALID_VALUE;
    if ((layout->order != BY_COLUMNS && layout->order != BY_ROWS) || layout->plane_offset)
        return tsrt_blas_unsupported(job->call, " with a tiled or planar layout");
    if (!tsrt_element_size(layout->type))
        return tsrt_blas_unsupported(job->call, " with this type of data");
    tsrt_matrix stored = tsrt_operand_matrix(name, NULL, layout->type, layout->rows,
                                             layout->columns, layout->leading, layout->order);
    stored.batch_step = layout->batch_stride;
    stored.is_list = layout->has_list;
    *matrix = tsrt_transpose(stored, how);
    job->batch = job->batch ?: layout->batch;
    return tsrt_blas_valid_if(layout->leading >= (layout->order ? layout->columns : layout->rows) &&
                              layout->batch > 0 &&
                              (layout->batch == job->batch || layout->batch == 1));
}

static tsrt_blas_status check_shapes(const tsrt_job *job) {
    return tsrt_blas_valid_if(job->a.rows == job->d.rows && job->b.columns == job->d.columns &&
                              job->a.columns == job->b.rows && job->c.rows == job->d.rows &&
                              job->c.columns == job->d.columns);
}

static tsrt_blas_status check_options(const char *call, const tsrt_matmul *matmul) {
    for (size_t index = 0; index < sizeof matmul->scales / sizeof *matmul->scales; index++)
        if (matmul->scales[index])
            return tsrt_blas_unsupported(call, " with scales or maxima of its matrices");
    if (matmul->pointer_mode != 0 && matmul->pointer_mode != 1)
        return tsrt_blas_unsupported(call, " with a vector as alpha");
    tsrt_element usual;
    if (!tsrt_find_scale_type(&usual, matmul->compute_type, matmul->scale_type) ||
        !tsrt_element_size(matmul->scale_type))
        return tsrt_blas_unsupported(call, " with this type of computation");
    return TSRT_BLAS_SUCCESS;
}

static bool is_epilogue(unsigned bits) {
    unsigned activation = bits & ~(TSRT_ADD_BIAS | TSRT_AUXILIARY);
    unsigned gradient = bits & ~TSRT_BIAS_GRADIENT;
    return bits == 1 || bits == TSRT_ADD_BIAS || activation == TSRT_RELU ||
           activation == TSRT_GELU || gradient == (TSRT_RELU_GRADIENT | TSRT_AUXILIARY) ||
           gradient == (TSRT_GELU_GRADIENT | TSRT_AUXILIARY) || bits == TSRT_SUM_ROWS_OF_A ||
           bits == TSRT_SUM_COLUMNS_OF_B;
}

static tsrt_blas_status take_epilogue(tsrt_job *job, const tsrt_matmul *matmul) {
    unsigned bits = job->variant = matmul->epilogue;
    int64_t rows = job->d.rows, columns = job->d.columns;
    if (bits & (TSRT_ADD_BIAS | TSRT_BIAS_GRADIENT | TSRT_SUM_ROWS_OF_A | TSRT_SUM_COLUMNS_OF_B)) {
        tsrt_element usual = job->d.type == TSRT_S8 ? matmul->scale_type : job->d.type;
        job->bias = tsrt_vector("the bias", matmul->bias,
                                matmul->bias_type < 0 ? usual : (tsrt_element)matmul->bias_type,
                                bits & TSRT_SUM_COLUMNS_OF_B ? columns : rows, 1);
        job->bias.batch_step = matmul->bias_stride;
    }
    if (bits & TSRT_AUXILIARY) {
        // ReLU's sizes count bits.
        int unit = bits & (TSRT_RELU | TSRT_RELU_GRADIENT) ? 8 : 1;
        tsrt_element type =
            matmul->auxiliary_type < 0 ? job->d.type : (tsrt_element)matmul->auxiliary_type;
        job->auxiliary = tsrt_operand_matrix("the auxiliary matrix", matmul->auxiliary,
                                             unit == 1 ? type : TSRT_U8, (rows + unit - 1) / unit,
                                             columns, matmul->auxiliary_leading / unit, 0);
        job->auxiliary.batch_step = matmul->auxiliary_stride / unit;
    }
    return tsrt_blas_valid_if(is_epilogue(bits));
}

// All but the addresses of A, B, C and D.
static tsrt_blas_status describe(tsrt_job *job, const tsrt_matmul *matmul, const tsrt_layout *a,
                                 const tsrt_layout *b, const tsrt_layout *c, const tsrt_layout *d) {
    if (!matmul)
        return TSRT_BLAS_INVALID_VALUE;
    return take(job, &job->d, "D", d, TSRT_AS_IT_IS) ?: take(job, &job->a, "A", a, matmul->how_a)
               ?: take(job, &job->b, "B", b, matmul->how_b)
               ?: take(job, &job->c, "C", c ?: d, matmul->how_c) ?: check_shapes(job)
               ?: check_options(job->call, matmul) ?: take_epilogue(job, matmul);
}

tsrt_blas_status cublasLtMatmul(tsrt_blas_handle *handle, const tsrt_matmul *matmul,
                                const void *alpha, const void *a, const tsrt_layout *layout_a,
                                const void *b, const tsrt_layout *layout_b, const void *beta,
                                const void *c, const tsrt_layout *layout_c, void *d,
                                const tsrt_layout *layout_d, const void *algorithm, void *workspace,
                                size_t workspace_size, cudaStream_t stream) {
    (void)handle, (void)algorithm, (void)workspace, (void)workspace_size;
    tsrt_job job = {__func__};
    tsrt_blas_status status = describe(&job, matmul, layout_a, layout_b, layout_c, layout_d);
    if (status)
        return status;
    job.a.start = a;
    job.b.start = b;
    job.c.start = c;
    job.d.start = d;
    tsrt_blas_handle settings = {stream, matmul->pointer_mode};
    return tsrt_blas_valid_if(job.auxiliary.column_step >= job.auxiliary.rows)
               ?: tsrt_take_factors(&settings, &job, alpha, beta, matmul->scale_type)
               ?: tsrt_submit_product(&settings, job);
}

tsrt_blas_status cublasLtMatmulAlgoCheck(tsrt_blas_handle *handle, const tsrt_matmul *matmul,
                                         const tsrt_layout *a, const tsrt_layout *b,
                                         const tsrt_layout *c, const tsrt_layout *d,
                                         const void *algorithm, heuristic *result) {
    (void)handle, (void)algorithm;
    return describe(&(tsrt_job){"cublasLtMatmul"}, matmul, a, b, c, d)
               ?: tsrt_blas_valid_if(!TSRT_GIVE(result, (heuristic){.waves = 1}));
}

tsrt_blas_status cublasLtMatmulAlgoGetHeuristic(tsrt_blas_handle *handle, const tsrt_matmul *matmul,
                                                const tsrt_layout *a, const tsrt_layout *b,
                                                const tsrt_layout *c, const tsrt_layout *d,
                                                const void *preference, int wanted,
                                                heuristic *results, int *count) {
    if (!preference || wanted < 1 || !count)
        return TSRT_BLAS_INVALID_VALUE;
    tsrt_blas_status status = cublasLtMatmulAlgoCheck(handle, matmul, a, b, c, d, NULL, results);
    *count = !status;
    return status;
}
