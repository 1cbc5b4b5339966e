// The areas of memory, and a CUDA thread's accesses to them.
#pragma once

#include "emulator/checks/sharing.h"

typedef enum {
    TSRT_READ,
    TSRT_VOLATILE_READ,
    TSRT_VOLATILE_DATA, // A volatile read whose value decides nothing, so it is no poll.
    TSRT_ATOMIC_READ,   // Also an atomic that changes nothing.
    TSRT_WRITE,
    TSRT_VOLATILE_WRITE,
    TSRT_FLAG_WRITE, // A volatile write by a thread that has passed a fence.
    TSRT_ATOMIC,
    TSRT_TILE_ATOMIC, // One of the _block forms.
    TSRT_SWAP,        // atomicCAS.
    TSRT_EXCHANGE,    // What it reads may be garbage that nobody uses.
    TSRT_ACCESS_KINDS,
} tsrt_access_kind;

typedef struct {
    uint8_t *address;
    size_t size;
    tsrt_access_kind kind;
    bool is_aggregate; // It may hold padding.
    uint64_t safepoint, frame;
    bool is_padding;
    bool is_deferred; // It takes place after the safepoint, when other threads may have run.
    bool acquires, is_for_tile;
    uint32_t ticket;         // Of its asynchronous operation, or 0.
    const ts_resident *peer; // The other tile of the cluster whose shared memory it is, or NULL.
    const uint8_t *bytes;    // Where its bytes are just now.
    uint64_t move;           // The bit of its pair, if it is one of TS_ACCESS_MOVES.
    bool moves_unwritten;    // It is such a store, and nothing had written what it stores.
} tsrt_access;

// A region, with what only the memory layer needs to know of it.
typedef struct tsrt_area {
    tsrt_region region;
    size_t readable, writable; // Bytes from the start.
    bool is_shared, is_freed, is_dynamic, is_reserved;
    uint32_t shared_offset;   // In the window.
    struct tsrt_page *shadow; // NULL until the race detector needs it.
    void *block;              // With its margins. NULL if the memory is not the runtime's.
    tsrt_share share;         // Its size is 0 unless other processes can reach the area.
    struct tsrt_area *next_to_release;
    struct tsrt_chunk *chunk; // NULL unless it is device memory.
    struct tsrt_guard *guard; // NULL unless the host's accesses are checked.
    ts_emulated_allocation *listed;
    uint32_t made_at, freed_at; // From tsrt_host_stack, or 0.
    bool has_unseen_writes;     // By tiles that are not checked.
    // NULL until an operation touches it.
    struct tsrt_footprints *footprints;
} tsrt_area;

// The different ways in which the program declares dynamic shared memory. NULL past the last.
enum { TSRT_DYNAMIC_ARRAYS = 5 };
extern const struct tsrt_variable *tsrt_dynamic_arrays[TSRT_DYNAMIC_ARRAYS];
// Freed ones too, for as long as they are remembered.
tsrt_area *tsrt_area_at(const volatile void *address);
void tsrt_each_area(void (*visit)(tsrt_area *area, void *context), void *context);

static inline bool tsrt_area_allows(const tsrt_area *area, const uint8_t *address, size_t size,
                                    bool writes) {
    size_t offset = address - area->region.start, limit = writes ? area->writable : area->readable;
    return offset < limit && size <= limit - offset;
}

// The area that holds these bytes, or NULL after a fault or a bad read that was passed.
tsrt_area *tsrt_find_area(ts_fiber *thread, const uint8_t *address, size_t size, size_t alignment,
                          bool writes);

// A kernel's free or delete.
void tsrt_free_on_device(ts_fiber *thread, void *pointer);
