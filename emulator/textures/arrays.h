// CUDA arrays. Each is a device allocation of packed rows, and so has the checks of one.
#pragma once

#include "emulator/textures/types.h"

enum { TSRT_MOST_LEVELS = 18 };

// Texels in memory. Layers and a cube's faces count as depth, and no size is less than 1.
typedef struct {
    uint8_t *start;
    size_t pitch;
    uint32_t size[3];
} tsrt_image;

typedef struct cudaArray {
    tsrt_image image;
    cudaChannelFormatDesc format;
    cudaExtent extent; // As it was asked for.
    unsigned flags;
    bool is_level;
} tsrt_array;

typedef struct {
    uint32_t level_count;
    tsrt_array *levels[TSRT_MOST_LEVELS];
} tsrt_mipmap;

cudaError_t tsrt_check_format(const cudaChannelFormatDesc *format);
cudaError_t tsrt_check_array(const tsrt_array *array);
cudaError_t tsrt_check_mipmap(const tsrt_mipmap *mipmap);

static inline size_t tsrt_texel_size(const cudaChannelFormatDesc *format) {
    return (format->bits[0] + format->bits[1] + format->bits[2] + format->bits[3]) / 8;
}

// Makes a copy that names arrays into one of plain memory.
cudaError_t tsrt_resolve_arrays(cudaMemcpy3DParms *copy);
