// The types of the runtime API's arrays, textures and surfaces, laid out as programs pass them.
#pragma once

#include "emulator/api/calls.h"

enum {
    cudaArrayLayered = 1,
    cudaArraySurfaceLoadStore = 2,
    cudaArrayCubemap = 4,
    cudaArrayTextureGather = 8,
};

typedef enum {
    cudaChannelFormatKindSigned,
    cudaChannelFormatKindUnsigned,
    cudaChannelFormatKindFloat,
    cudaChannelFormatKindNone,
} cudaChannelFormatKind;

typedef struct {
    int bits[4];
    cudaChannelFormatKind kind;
} cudaChannelFormatDesc;

typedef enum {
    cudaResourceTypeArray,
    cudaResourceTypeMipmappedArray,
    cudaResourceTypeLinear,
    cudaResourceTypePitch2D,
} cudaResourceType;

// CUDA 13 adds reserved fields, which a program from CUDA 12 has no room for.
typedef struct {
    cudaResourceType type;
    void *resource;
    cudaChannelFormatDesc format;
    size_t width, height, pitch; // Linear memory has only a width, which is in bytes.
} cudaResourceDesc;

typedef struct {
    int format;
    cudaExtent extent;
    unsigned first_level, last_level, first_layer, last_layer;
} cudaResourceViewDesc;

typedef enum {
    cudaAddressModeWrap,
    cudaAddressModeClamp,
    cudaAddressModeMirror,
    cudaAddressModeBorder,
} cudaTextureAddressMode;

typedef struct {
    cudaTextureAddressMode address_modes[3];
    unsigned filters, reads_normalised, is_srgb;
    float border[4];
    unsigned has_unit_coordinates, anisotropy, filters_levels;
    float level_bias, least_level, most_level;
    unsigned filters_levels_fully, is_seamless;
} cudaTextureDesc;
