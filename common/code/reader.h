// Reads the numbers and strings of a debug section. Past the end it gives zeros and sets `failed`.
#pragma once

#include "code/cubin.h"

#include <string.h>

typedef struct {
    const uint8_t *at, *end;
    bool failed;
} cuda_reader;

static inline cuda_reader cuda_read_section(cuda_section section) {
    return (cuda_reader){section.bytes, section.bytes ? section.bytes + section.size : NULL, false};
}

static inline bool cuda_has_more(const cuda_reader *reader) {
    return !reader->failed && reader->at != reader->end;
}

// Moves past `size` bytes, and returns a reader of just those.
static inline cuda_reader cuda_take_part(cuda_reader *reader, uint64_t size) {
    reader->failed |= !reader->at || size > (uint64_t)(reader->end - reader->at);
    if (reader->failed)
        return (cuda_reader){.failed = true};
    reader->at += size;
    return (cuda_reader){reader->at - size, reader->at, false};
}

static inline uint64_t cuda_take_fixed(cuda_reader *reader, size_t size) {
    uint64_t value = 0;
    cuda_reader part = cuda_take_part(reader, size);
    if (!part.failed)
        memcpy(&value, part.at, size);
    return value;
}

static inline uint64_t cuda_take_leb128(cuda_reader *reader, bool is_signed) {
    uint64_t value = 0, byte;
    unsigned shift = 0;
    do {
        byte = cuda_take_fixed(reader, 1);
        value |= shift < 64 ? (byte & 0x7f) << shift : 0;
        shift += 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static inline const char *cuda_take_string(cuda_reader *reader) {
    const char *start = (const char *)reader->at;
    cuda_take_part(reader, start ? strnlen(start, reader->end - reader->at) + 1 : 1);
    return reader->failed || !start ? "" : start;
}

// Moves past one DWARF unit, and returns a reader of its body. Its offsets are 4 or 8 bytes wide.
static inline cuda_reader cuda_take_unit(cuda_reader *reader, size_t *offset_size) {
    uint64_t length = cuda_take_fixed(reader, 4);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return cuda_take_part(reader, length == UINT32_MAX ? cuda_take_fixed(reader, 8) : length);
}
