// The operations that streams have done, and which of them came before which.
#pragma once

#include "emulator/checks/access.h"

#pragma GCC visibility push(hidden)

// A set of operations, with all that came before them: the latest one of each chain.
typedef struct {
    uint32_t count;
    uint64_t *serials;
} tsrt_past;

void tsrt_join_past(tsrt_past *past, const tsrt_past *other);
void tsrt_empty_past(tsrt_past *past);
bool tsrt_includes_past(const tsrt_past *past, const tsrt_past *other);

typedef enum { TSRT_NO_STREAM, TSRT_LEGACY, TSRT_PER_THREAD, TSRT_CREATED } tsrt_stream_kind;
typedef enum { TSRT_BY_HOST, TSRT_BY_GRAPH, TSRT_BY_KERNEL } tsrt_submitter;

// What a finding says of an operation.
typedef struct {
    const char *call;
    uint32_t stack;
    tsrt_submitter submitter;
    bool seems_to_wait; // Its call has no stream, and still returns before it is done.
    struct tsrt_stream_name {
        tsrt_stream_kind kind;
        uint32_t number; // Among those of its kind.
        int device;
    } stream;
} tsrt_origin;

// A launch, a copy, a memset, a call of cuBLAS, or a stream's allocation or free.
typedef struct tsrt_operation {
    uint32_t first_tile, tiles; // The numbers in its records. All but a launch have one tile.
    uint32_t chain;
    uint64_t serial;
    // `past` also has what it has learned from signals since it began. Both have itself.
    tsrt_past before, past;
    tsrt_origin origin;
    const ts_translated_kernel *kernel; // NULL unless it is a launch.
    ts_dim3 grid, block;
    bool is_running, is_in_use, has_fenced, has_system_atomics, polls_host;
} tsrt_operation;

static inline bool tsrt_includes(const tsrt_past *past, const tsrt_operation *operation) {
    return operation->chain < past->count && past->serials[operation->chain] >= operation->serial;
}

void tsrt_add_to_past(tsrt_past *past, const tsrt_operation *operation);

// The one that the queue is about to start or to perform.
extern tsrt_operation *tsrt_current_operation;
// False when every earlier operation comes before the one that is running.
extern bool tsrt_has_rivals;
// What the host has waited for.
extern tsrt_past tsrt_hosts_past;

tsrt_operation *tsrt_begin_operation(const tsrt_past *before, uint64_t tiles, tsrt_origin origin);
// Adds it to `past`.
void tsrt_end_operation(tsrt_operation *operation, tsrt_past *past);
size_t tsrt_running_operations(void);
// The one with that tile number. NULL if nothing can race with it any more.
tsrt_operation *tsrt_operation_at(uint32_t tile);

// Whether the operation began after the one with that tile number. Each access of a launch asks, so
// the latest pairs of a serial and a tile for which that holds are kept.
enum { TSRT_FOLLOWED = 256 };
extern uint64_t tsrt_followed[TSRT_FOLLOWED];
bool tsrt_find_whether_follows(const tsrt_operation *operation, uint32_t tile);
static inline bool tsrt_follows(const tsrt_operation *operation, uint32_t tile) {
    return tsrt_followed[tile % TSRT_FOLLOWED] == (operation->serial << 32 | tile) ||
           tsrt_find_whether_follows(operation, tile);
}

// No work is queued, so all that is yet to come follows what the host has waited for.
void tsrt_settle_operations(void);
// Frees those that nothing refers to, if there may be many. `mark` sets `is_in_use` of the others.
void tsrt_tidy_operations(void (*mark)(void));

#pragma GCC visibility pop
