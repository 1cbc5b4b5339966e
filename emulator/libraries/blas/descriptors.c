#include "emulator/libraries/blas/descriptors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// There is one algorithm, so these are only remembered.
typedef struct {
    uint64_t workspace, implementations;
    uint32_t search_mode, reductions, alignments[4];
    float waves;
} preference;

// Where an attribute lies. Each table is indexed by cuBLASLt's numbers, and has size 0 in its gaps.
typedef struct {
    uint8_t offset, size;
} attribute;

enum { ATTRIBUTES = 27 };

#define FIELD(type, name)                                                                          \
    { offsetof(type, name), sizeof((type){0}.name) }

static const attribute OF_LAYOUT[ATTRIBUTES] = {
    FIELD(tsrt_layout, type),         FIELD(tsrt_layout, order),
    FIELD(tsrt_layout, rows),         FIELD(tsrt_layout, columns),
    FIELD(tsrt_layout, leading),      FIELD(tsrt_layout, batch),
    FIELD(tsrt_layout, batch_stride), FIELD(tsrt_layout, plane_offset),
    FIELD(tsrt_layout, has_list),
};

static const attribute OF_MATMUL[ATTRIBUTES] = {
    FIELD(tsrt_matmul, compute_type),
    FIELD(tsrt_matmul, scale_type),
    FIELD(tsrt_matmul, pointer_mode),
    FIELD(tsrt_matmul, how_a),
    FIELD(tsrt_matmul, how_b),
    FIELD(tsrt_matmul, how_c),
    FIELD(tsrt_matmul, fill_mode),
    FIELD(tsrt_matmul, epilogue),
    FIELD(tsrt_matmul, bias),
    [10] = FIELD(tsrt_matmul, bias_stride),
    FIELD(tsrt_matmul, auxiliary),
    FIELD(tsrt_matmul, auxiliary_leading),
    FIELD(tsrt_matmul, auxiliary_stride),
    [15] = FIELD(tsrt_matmul, multiprocessors),
    [17] = FIELD(tsrt_matmul, scales[0]),
    FIELD(tsrt_matmul, scales[1]),
    FIELD(tsrt_matmul, scales[2]),
    FIELD(tsrt_matmul, scales[3]),
    FIELD(tsrt_matmul, scales[4]),
    FIELD(tsrt_matmul, auxiliary_type),
    FIELD(tsrt_matmul, scales[5]),
    FIELD(tsrt_matmul, scales[6]),
    FIELD(tsrt_matmul, accumulates_fast),
    FIELD(tsrt_matmul, bias_type),
};

static const attribute OF_PREFERENCE[ATTRIBUTES] = {
    FIELD(preference, search_mode),
    FIELD(preference, workspace),
    [3] = FIELD(preference, reductions),
    [5] = FIELD(preference, alignments[0]),
    FIELD(preference, alignments[1]),
    FIELD(preference, alignments[2]),
    FIELD(preference, alignments[3]),
    FIELD(preference, waves),
    [12] = FIELD(preference, implementations),
};

static tsrt_blas_status check_attribute(const char *call, const attribute *table, unsigned which) {
    if (which < ATTRIBUTES && table[which].size)
        return TSRT_BLAS_SUCCESS;
    char detail[40];
    snprintf(detail, sizeof detail, " with attribute %u", which);
    return tsrt_blas_unsupported(call, detail);
}

static tsrt_blas_status set(char *descriptor, attribute field, const void *value, size_t size) {
    if (!descriptor || !value || size != field.size)
        return TSRT_BLAS_INVALID_VALUE;
    memcpy(descriptor + field.offset, value, size);
    return TSRT_BLAS_SUCCESS;
}

// A size of 0 asks only for the attribute's size.
static tsrt_blas_status get(const char *descriptor, attribute field, void *value, size_t size,
                            size_t *written) {
    if (!descriptor || (size ? !value || size != field.size : !written))
        return TSRT_BLAS_INVALID_VALUE;
    if (size)
        memcpy(value, descriptor + field.offset, size);
    if (written)
        *written = field.size;
    return TSRT_BLAS_SUCCESS;
}

#define DESCRIPTOR(name, table)                                                                    \
    tsrt_blas_status name##SetAttribute(void *descriptor, unsigned which, const void *value,       \
                                        size_t size) {                                             \
        return check_attribute(__func__, table, which)                                             \
                   ?: set(descriptor, (table)[which], value, size);                                \
    }                                                                                              \
    tsrt_blas_status name##GetAttribute(void *descriptor, unsigned which, void *value,             \
                                        size_t size, size_t *written) {                            \
        return check_attribute(__func__, table, which)                                             \
                   ?: get(descriptor, (table)[which], value, size, written);                       \
    }                                                                                              \
    tsrt_blas_status name##Destroy(void *descriptor) {                                             \
        free(descriptor);                                                                          \
        return TSRT_BLAS_SUCCESS;                                                                  \
    }

DESCRIPTOR(cublasLtMatrixLayout, OF_LAYOUT)
DESCRIPTOR(cublasLtMatmulDesc, OF_MATMUL)
DESCRIPTOR(cublasLtMatmulPreference, OF_PREFERENCE)

tsrt_blas_status cublasLtMatrixLayoutInit_internal(tsrt_layout *layout, size_t size,
                                                   tsrt_element type, int64_t rows, int64_t columns,
                                                   int64_t leading) {
    tsrt_layout initial = {type, .rows = rows, columns, leading, .batch = 1};
    return tsrt_blas_valid_if(size >= sizeof initial && !TSRT_GIVE(layout, initial));
}

tsrt_blas_status cublasLtMatmulDescInit_internal(tsrt_matmul *matmul, size_t size, int compute_type,
                                                 tsrt_element scale_type) {
    enum { FULL = 2 };
    tsrt_matmul initial = {compute_type,  .fill_mode = FULL, .scale_type = scale_type,
                           .epilogue = 1, .bias_type = -1,   .auxiliary_type = -1};
    return tsrt_blas_valid_if(size >= sizeof initial && !TSRT_GIVE(matmul, initial));
}

tsrt_blas_status cublasLtMatmulPreferenceInit_internal(preference *wishes, size_t size) {
    preference initial = {0, UINT64_MAX, 0, 7, {256, 256, 256, 256}};
    return tsrt_blas_valid_if(size >= sizeof initial && !TSRT_GIVE(wishes, initial));
}

static void *allocate(void **descriptor, size_t size) {
    return descriptor ? *descriptor = tsrt_resize(NULL, 1, size) : NULL;
}

tsrt_blas_status cublasLtMatrixLayoutCreate(void **layout, tsrt_element type, int64_t rows,
                                            int64_t columns, int64_t leading) {
    size_t size = sizeof(tsrt_layout);
    return cublasLtMatrixLayoutInit_internal(allocate(layout, size), size, type, rows, columns,
                                             leading);
}

tsrt_blas_status cublasLtMatmulDescCreate(void **matmul, int compute_type,
                                          tsrt_element scale_type) {
    size_t size = sizeof(tsrt_matmul);
    return cublasLtMatmulDescInit_internal(allocate(matmul, size), size, compute_type, scale_type);
}

tsrt_blas_status cublasLtMatmulPreferenceCreate(void **wishes) {
    size_t size = sizeof(preference);
    return cublasLtMatmulPreferenceInit_internal(allocate(wishes, size), size);
}
