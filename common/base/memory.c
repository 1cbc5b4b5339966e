#include "base/memory.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct ts_block {
    struct ts_block *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

// With no pooling under ASan, it sees the bounds of every allocation.
#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_SIZE = 0 };
#else
enum { BLOCK_SIZE = 64 * 1024 };
#endif

ts_arena *ts_scratch;
void (*ts_run_out_of_memory)(void) __attribute__((noreturn));

void *ts_alloc(ts_arena *arena, size_t count, size_t size) {
    size_t wanted;
    if (__builtin_mul_overflow(count, size, &wanted) || wanted > SIZE_MAX / 2)
        ts_run_out_of_memory();
    wanted = (wanted + alignof(max_align_t) - 1) & -alignof(max_align_t);
    struct ts_block *block = arena->blocks;
    if (!block || wanted > block->size - block->used) {
        bool alone = wanted > BLOCK_SIZE / 2;
        size_t capacity = alone ? wanted : BLOCK_SIZE;
        block = calloc(1, sizeof *block + capacity);
        if (!block)
            ts_run_out_of_memory();
        block->size = capacity;
        // A large allocation goes behind the block that is still being filled.
        struct ts_block **link = alone && arena->blocks ? &arena->blocks->next : &arena->blocks;
        block->next = *link;
        *link = block;
    }
    block->used += wanted;
    return block->bytes + block->used - wanted;
}

void *ts_copy(ts_arena *arena, const void *bytes, size_t size) {
    void *copy = ts_alloc(arena, 1, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

ts_arena *ts_arena_child(ts_arena *parent) {
    ts_arena *child = TS_NEW(parent, ts_arena, 1);
    child->sibling = parent->children;
    return parent->children = child;
}

void ts_arena_clear(ts_arena *arena) {
    for (; arena->children; arena->children = arena->children->sibling)
        ts_arena_clear(arena->children);
    while (arena->blocks) {
        struct ts_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}

void *ts_grow(ts_arena *arena, void *items, size_t count, size_t size) {
    // The capacity is the next power of two, so a list need not store it.
    if (count & (count - 1)) {
        memset((char *)items + count * size, 0, size);
        return items;
    }
    void *larger = ts_alloc(arena, count ? 2 * count : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}
