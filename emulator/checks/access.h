// The check that each access by a CUDA thread goes through. Only the hooks that the program
// calls ask which thread is current, and they pass it to all of the checks.
#pragma once

#include "emulator/checks/sharing.h"

typedef enum {
    TSRT_READ,
    TSRT_VOLATILE_READ,
    TSRT_ATOMIC_READ, // Also an atomic that changes nothing.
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
    const void *caller;
    // Translated code gives its safepoint as the caller, and the frame of that function.
    uint64_t frame;
    bool is_deferred; // It takes place after the safepoint, when other threads may have run.
} tsrt_access;

// A region, with what only the memory layer needs to know of it.
typedef struct tsrt_area {
    tsrt_region region;
    size_t readable, writable; // Bytes from the start.
    bool is_shared, is_freed, is_dynamic, is_reserved;
    // A shared variable's sizes and offset, and a device's right to the area, hold for one launch.
    bool depends_on_launch;
    uint32_t shared_offset;
    uint64_t launch;
    struct tsrt_page *shadow; // NULL until the race detector needs it.
    void *block;              // What the C library gave.
    tsrt_share share;         // Its size is 0 unless other processes can reach the area.
    struct tsrt_area *next_to_release;
} tsrt_area;

// An instruction nearly always touches what it touched last time.
enum { TSRT_RECENT_AREAS = 4096 };
extern tsrt_area *tsrt_recent_areas[TSRT_RECENT_AREAS];

static inline tsrt_area **tsrt_recent_area(const void *caller, bool writes) {
    return &tsrt_recent_areas[((uintptr_t)caller / 4 + writes) % TSRT_RECENT_AREAS];
}

// The different ways in which the program declares dynamic shared memory. NULL past the last.
enum { TSRT_DYNAMIC_ARRAYS = 5 };
extern const struct __ts_variable *tsrt_dynamic_arrays[TSRT_DYNAMIC_ARRAYS];
// Of all the shared variables, each with room to align it.
size_t tsrt_static_shared_bytes(void);
// Freed ones too, for as long as they are remembered.
tsrt_area *tsrt_area_at(const volatile void *address);
void tsrt_each_area(void (*visit)(tsrt_area *area, void *context), void *context);

static inline bool tsrt_is_local(const ts_fiber *thread, const void *address) {
    return thread->stack_top - 1 - (uintptr_t)address < TSRT_STACK_SIZE;
}

static inline bool tsrt_area_allows(const tsrt_area *area, const uint8_t *address, size_t size,
                                    bool writes) {
    size_t offset = address - area->region.start, limit = writes ? area->writable : area->readable;
    return offset < limit && size <= limit - offset;
}

tsrt_area *tsrt_admit_slowly(ts_fiber *thread, const uint8_t *address, size_t size,
                             size_t alignment, bool writes, const void *caller);

// For translated code, on any core: the area that holds these bytes, or NULL after a fault.
tsrt_area *tsrt_find_area(ts_fiber *thread, const uint8_t *address, size_t size, size_t alignment,
                          bool writes);

// NULL unless what this instruction touched last time holds these bytes too.
static inline tsrt_area *tsrt_admit_quickly(const ts_fiber *thread, const uint8_t *address,
                                            size_t size, size_t alignment, bool writes,
                                            const void *caller) {
    tsrt_area *area = *tsrt_recent_area(caller, writes);
    if (area && tsrt_area_allows(area, address, size, writes) &&
        !((uintptr_t)address & (alignment - 1)) &&
        (!area->depends_on_launch || area->launch == thread->tile->launch->number))
        return area;
    return NULL;
}

// The area that holds these bytes, or NULL after a fault.
static inline tsrt_area *tsrt_admit(ts_fiber *thread, const uint8_t *address, size_t size,
                                    size_t alignment, bool writes, const void *caller) {
    return tsrt_admit_quickly(thread, address, size, alignment, writes, caller)
               ?: tsrt_admit_slowly(thread, address, size, alignment, writes, caller);
}

// All the checks, for an access that the runtime makes for a thread. False after a fault.
bool tsrt_check(ts_fiber *thread, const void *address, size_t size, size_t alignment,
                tsrt_access_kind kind, const void *caller);

// A kernel's free or delete.
void tsrt_free_on_device(ts_fiber *thread, void *pointer);
