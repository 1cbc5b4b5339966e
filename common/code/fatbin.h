// Reads fatbins: the containers in which nvcc stores a module's code for each architecture.
#pragma once

#include "code/reader.h"

typedef struct {
    enum { TS_PTX = 1, TS_CUBIN = 2, TS_LTO = 8 } kind;
    uint32_t architecture; // 90 for sm_90.
    const char *suffix;    // "a" for that architecture alone, "f" for its family, or "".
    uint32_t major, minor; // Of the PTX language.
    enum { TS_STORED, TS_LZ4, TS_ZSTANDARD } packing;
    cuda_section payload;
    uint64_t unpacked_size;
    const char *options; // For ptxas, to compile PTX with.
} ts_image;

typedef TS_LIST(ts_image) ts_images;

bool ts_is_fatbin(cuda_section bytes);
// Moves past one fatbin and the padding behind it. False if it is damaged.
bool ts_take_fatbin(cuda_reader *reader, ts_images *images);
// An aligned copy with a NUL behind it. Its bytes are NULL if the image is damaged.
cuda_section ts_unpack_image(ts_arena *arena, const ts_image *image);

// The image that the driver would load on this architecture, or NULL.
const ts_image *ts_image_for(const ts_images *images, uint32_t architecture);
// As nvcc names it: "sm_90a", "compute_80".
const char *ts_image_name(const ts_image *image);
