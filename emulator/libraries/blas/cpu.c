#include "emulator/libraries/blas/cpu.h"

#include "emulator/api/calls.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

// Fortran passes the lengths of strings last.
typedef void gemm(const char *how_a, const char *how_b, const int *m, const int *n, const int *k,
                  const void *alpha, const void *a, const int *lda, const void *b, const int *ldb,
                  const void *beta, void *c, const int *ldc, size_t length_a, size_t length_b);

static void *library;
static gemm *routines[TSRT_COMPLEX_F64 + 1];

void *tsrt_cpu_routine(const char *name) {
    return library ? dlsym(library, name) : NULL;
}

static bool open_library(const char *name) {
    library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    return (routines[TSRT_F32] = tsrt_cpu_routine("sgemm_")) &&
           (routines[TSRT_F64] = tsrt_cpu_routine("dgemm_")) &&
           (routines[TSRT_COMPLEX_F32] = tsrt_cpu_routine("cgemm_")) &&
           (routines[TSRT_COMPLEX_F64] = tsrt_cpu_routine("zgemm_"));
}

static bool is_loaded;

static void load(void) {
    static const char *const USUAL[] = {"libopenblas.so.0", "libblas.so.3", "libflexiblas.so.3",
                                        "libblis.so.4", "libmkl_rt.so.2"};
    const char *chosen = getenv("TILESCOPE_BLAS");
    is_loaded = chosen && open_library(chosen);
    for (size_t index = 0; !chosen && !is_loaded && index < sizeof USUAL / sizeof *USUAL; index++)
        is_loaded = open_library(USUAL[index]);
    if (!is_loaded)
        fprintf(stderr,
                "Tilescope's emulator runs cuBLAS on a BLAS for the CPU, and could not load %s. "
                "Install OpenBLAS (libopenblas0 on Debian), or set TILESCOPE_BLAS to the path of "
                "one.\n",
                chosen ?: "any");
}

bool tsrt_load_cpu_blas(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded;
}

static tsrt_matrix new_matrix(tsrt_element type, int64_t rows, int64_t columns) {
    void *start = tsrt_resize(NULL, rows * columns, tsrt_element_size(type));
    return (tsrt_matrix){NULL, start, type, rows, columns, 1, rows};
}

typedef struct {
    const void *start;
    char how;
    int leading;
    void *copy; // If the BLAS cannot read the matrix where it is.
} factor;

static bool lies_by_columns(const tsrt_matrix *matrix) {
    return matrix->row_step == 1 && matrix->column_step >= matrix->rows &&
           matrix->column_step <= INT_MAX;
}

static factor factor_of(const tsrt_matrix *matrix, tsrt_element type) {
    tsrt_matrix transposed = tsrt_transpose(*matrix, TSRT_TRANSPOSED);
    if (matrix->type == type && lies_by_columns(matrix) && !matrix->is_conjugate)
        return (factor){matrix->start, 'N', (int)matrix->column_step};
    if (matrix->type == type && lies_by_columns(&transposed))
        return (factor){matrix->start, matrix->is_conjugate ? 'C' : 'T', (int)matrix->row_step};
    tsrt_matrix copy = new_matrix(type, matrix->rows, matrix->columns);
    for (int64_t column = 0; column < copy.columns; column++)
        for (int64_t row = 0; row < copy.rows; row++)
            tsrt_set_element(&copy, row, column, tsrt_get_element(matrix, row, column));
    return (factor){copy.start, 'N', (int)copy.rows, (void *)copy.start};
}

// Doubles hold the sums of 8-bit integers exactly.
static tsrt_element working_type(tsrt_element type) {
    if (type == TSRT_F16 || type == TSRT_BF16)
        return TSRT_F32;
    return type == TSRT_F32 || tsrt_is_complex(type) ? type : TSRT_F64;
}

tsrt_matrix tsrt_multiply_on_cpu(const tsrt_matrix *a, const tsrt_matrix *b) {
    tsrt_element type = working_type(a->type);
    tsrt_matrix product = new_matrix(type, a->rows, b->columns);
    factor first = factor_of(a, type), second = factor_of(b, type);
    int m = (int)a->rows, n = (int)b->columns, k = (int)a->columns;
    static const float complex SINGLE_ONE = 1;
    static const double complex DOUBLE_ONE = 1, ZERO = 0;
    bool is_single = type == TSRT_F32 || type == TSRT_COMPLEX_F32;
    routines[type](&first.how, &second.how, &m, &n, &k,
                   is_single ? (const void *)&SINGLE_ONE : &DOUBLE_ONE, first.start, &first.leading,
                   second.start, &second.leading, &ZERO, (void *)product.start, &m, 1, 1);
    free(first.copy);
    free(second.copy);
    return product;
}
