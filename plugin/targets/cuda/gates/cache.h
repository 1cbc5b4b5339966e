// Keeps compiled code on disk, by content. When it cannot, that only costs time.
#pragma once

#include "code/cubin.h"

enum { CUDA_CACHE_BYTES = 512 << 20 };

typedef struct {
    uint64_t low, high;
} cuda_cache_key;

// `label` tells apart the things that are kept for the same bytes.
cuda_cache_key cuda_key_of(const char *label, cuda_section bytes);
// In ts_scratch, with a NUL behind it. Its bytes are NULL if it is missing or damaged.
cuda_section cuda_find_cached(cuda_cache_key key);
// Makes room by removing what has gone unused for longest.
void cuda_add_to_cache(cuda_cache_key key, cuda_section bytes);
void cuda_remove_from_cache(cuda_cache_key key);
