// A hash map from bytes to a pointer, kept in an arena.
#pragma once

#include "base/memory.h"

// Zero-initialise one to use it.
typedef struct {
    struct ts_map_node *root;
} ts_map;

// The place of this key's pointer, which is NULL for a new key. The key is copied.
void **ts_map_at(ts_arena *arena, ts_map *map, const void *key, size_t size);
