// What the 128 opaque bytes of a CUtensorMap hold here, and the driver's functions that fill them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TSRT_MOST_RANK = 5, TSRT_TENSOR_MAP_SIZE = 128, TSRT_TENSOR_MAP_ALIGNMENT = 64 };

// As CUtensorMapDataType numbers them.
typedef enum {
    TENSOR_U8,
    TENSOR_U16,
    TENSOR_U32,
    TENSOR_S32,
    TENSOR_U64,
    TENSOR_S64,
    TENSOR_F16,
    TENSOR_F32,
    TENSOR_F64,
    TENSOR_BF16,
    TENSOR_F32_FTZ,
    TENSOR_TF32,
    TENSOR_TF32_FTZ,
    TENSOR_TYPES
} tsrt_tensor_type;

// A kernel may also build one from zeros, field by field.
typedef struct {
    uint64_t address;
    uint64_t unused;                      // CUTLASS changes a bit here, to suit some drivers.
    uint64_t strides[TSRT_MOST_RANK - 1]; // In bytes, from dimension 1 on.
    uint32_t lasts[TSRT_MOST_RANK];       // The last coordinate in each dimension.
    uint16_t box[TSRT_MOST_RANK];         // For im2col, the channels and the pixels.
    int16_t lower[TSRT_MOST_RANK - 2], upper[TSRT_MOST_RANK - 2]; // The corners, for im2col.
    uint8_t steps[TSRT_MOST_RANK];
    uint8_t type, last_dimension;
    uint8_t swizzle,
        interleave; // Each is 0, or says how many bytes: 16 << swizzle, 8 << interleave.
    uint8_t fills_with_nan, is_im2col;
} tsrt_tensor_map;

static inline uint32_t tsrt_tensor_element_size(tsrt_tensor_type type) {
    static const uint8_t SIZES[TENSOR_TYPES] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
    return SIZES[type];
}

// Whether a GPU could copy with it.
bool tsrt_is_valid_tensor_map(const tsrt_tensor_map *map);

int cuTensorMapEncodeTiled(void *map, unsigned type, uint32_t rank, void *address,
                           const uint64_t *sizes, const uint64_t *strides, const uint32_t *box,
                           const uint32_t *steps, unsigned interleave, unsigned swizzle,
                           unsigned promotion, unsigned fill);
int cuTensorMapEncodeIm2col(void *map, unsigned type, uint32_t rank, void *address,
                            const uint64_t *sizes, const uint64_t *strides, const int *lower,
                            const int *upper, uint32_t channels, uint32_t pixels,
                            const uint32_t *steps, unsigned interleave, unsigned swizzle,
                            unsigned promotion, unsigned fill);
int cuTensorMapReplaceAddress(void *map, void *address);
