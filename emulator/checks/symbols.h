// The functions and lines of the stacks that stacks.c keeps.
#pragma once

#include "emulator/checks/stacks.h"

#include <pthread.h>

typedef struct {
    const char *symbol, *path; // Either may be NULL.
    uint32_t line;
} tsrt_frame;

enum { TSRT_NAMED_FRAMES = 64 };

// From the innermost on.
typedef struct {
    uint32_t count;
    tsrt_frame items[TSRT_NAMED_FRAMES];
} tsrt_frames;

// It guards the stacks, their names and the findings. A thread may take it again.
extern pthread_mutex_t tsrt_reporting;

// A CUDA thread or a signal's handler has too little stack for the three functions after this one.
// It holds the lock meanwhile.
void tsrt_call_on_large_stack(void (*function)(void *context), void *context);
// Only the user's. They last until the next call.
const tsrt_frames *tsrt_host_frames(uint32_t stack);
void tsrt_device_frames(uint64_t safepoint, tsrt_frames *frames);
// As in the source, with no parameters.
void tsrt_function_name(const char *symbol, char *name, size_t room);

// A stack is its innermost address, and the stack of that one's caller. 0 is the empty one.
typedef struct {
    uint64_t address;
    uint32_t caller;
} tsrt_call_site;
tsrt_call_site tsrt_top_of(uint32_t stack);
// In an answer of tsrt_with_callers, it marks the number of a stack.
#define TSRT_STACK_MARK (1ULL << 62)

static inline uint64_t tsrt_hash(uint64_t hash, uint64_t value) {
    hash = ((hash << 5 | hash >> 59) + 0x632be59bd9b4e019) * 0xd6e8feb86659fd93 ^ value;
    hash *= 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

static inline uint64_t tsrt_hash_text(uint64_t hash, const char *text) {
    do
        hash = tsrt_hash(hash, (uint8_t)*text);
    while (*text++);
    return hash;
}

// From hashes to numbers. All 0 is an empty one.
typedef struct {
    struct tsrt_table_entry {
        uint64_t key;
        uint32_t value;
    } * entries;
    uint32_t count, room;
} tsrt_table;
// A new entry holds 0, and the caller must fill it in. The pointer lasts until the next call.
uint32_t *tsrt_table_at(tsrt_table *table, uint64_t hash);
