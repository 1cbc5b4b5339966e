#include "base/map.h"

#include <stdint.h>
#include <string.h>

// A trie over the hash's bits never rehashes, so it leaves no garbage in the arena.
struct ts_map_node {
    struct ts_map_node *children[4];
    void *value;
    size_t size;
    char key[];
};

static uint64_t fnv1a(const uint8_t *bytes, size_t size) {
    uint64_t hash = 0xcbf29ce484222325;
    while (size--)
        hash = (hash ^ *bytes++) * 0x100000001b3;
    return hash ^ hash >> 32;
}

void **ts_map_at(ts_arena *arena, ts_map *map, const void *key, size_t size) {
    struct ts_map_node **link = &map->root;
    for (uint64_t hash = fnv1a(key, size); *link; hash >>= 2) {
        if ((*link)->size == size && !memcmp((*link)->key, key, size))
            return &(*link)->value;
        link = &(*link)->children[hash & 3];
    }
    *link = ts_alloc(arena, 1, sizeof **link + size);
    (*link)->size = size;
    memcpy((*link)->key, key, size);
    return &(*link)->value;
}
