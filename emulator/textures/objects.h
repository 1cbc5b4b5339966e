// Texture and surface objects.
#pragma once

#include "emulator/textures/arrays.h"

typedef struct {
    bool is_surface, has_rows, has_slices;
    cudaResourceDesc resource;
    cudaTextureDesc sampler;
    cudaChannelFormatDesc format;
    uint32_t texel_size, channels, level_count;
    unsigned flags; // Its array's.
    tsrt_image levels[TSRT_MOST_LEVELS];
} tsrt_texture;

// NULL if there is none of that kind. Any core may call it.
const tsrt_texture *tsrt_find_texture(uint64_t handle, bool is_surface);

static inline uint64_t tsrt_texel_address(const tsrt_image *image, size_t byte, size_t y,
                                          size_t z) {
    return (uint64_t)image->start + (z * image->size[1] + y) * image->pitch + byte;
}
