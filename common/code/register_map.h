// Debug info names PTX registers. The cubin's register map says where each one is at each address.
#pragma once

#include "code/cubin.h"

typedef enum {
    CUDA_NOWHERE = 0,
    CUDA_IN_PREDICATE = 2,
    CUDA_IN_HALF_REGISTER = 4,
    CUDA_IN_REGISTER = 5,
    CUDA_IN_LOCAL_MEMORY = 6,
    CUDA_IN_SPILL_SLOT = 7, // Bits 16-23 name a base register, and bits 0-15 are the offset.
    CUDA_IN_UNIFORM_PREDICATE = 9,
    CUDA_IN_UNIFORM_HALF_REGISTER = 10,
    CUDA_IN_UNIFORM_REGISTER = 11,
} cuda_storage;

// Where up to 32 bits are kept.
typedef struct {
    cuda_storage storage;
    uint32_t index;
} cuda_piece;

static inline cuda_piece cuda_decode_piece(uint32_t encoded) {
    return (cuda_piece){encoded >> 24, encoded & 0xffffff};
}

// Fills in the low and the high piece. False when the map is absent, damaged or ambiguous.
bool cuda_map_register(const cuda_function *function, const char *name, uint64_t pc,
                       cuda_piece pieces[2]);
