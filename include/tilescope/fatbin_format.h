// The headers in a fatbin. NVIDIA does not document them, so they are as nvcc writes them.
#pragma once

#include <stdint.h>

static const uint32_t TS_FATBIN_MAGIC = 0xba55ed50;

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t body_size;
} ts_fatbin_header;

// The body is a row of images, and each begins with this.
typedef struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t packed_size, options_offset;
    uint16_t minor, major;
    uint32_t architecture, name_offset, name_size;
    uint64_t flags, reserved, unpacked_size;
} ts_image_header;

// Its flags.
enum {
    TS_BUILT_FOR_DEBUGGING = 2,
    TS_PACKED_BY_LZ4 = 0x2000,
    TS_PACKED_BY_ZSTANDARD = 0x8000,
    TS_FOR_ONE_ARCHITECTURE = 0x100000,
    TS_FOR_ONE_FAMILY = 0x200000,
};
