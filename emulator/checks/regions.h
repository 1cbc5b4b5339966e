// The memory that device code may touch.
#pragma once

#include "emulator/device/devices.h"

typedef enum {
    TSRT_DEVICE,
    TSRT_MANAGED,
    TSRT_PINNED,     // The host's, from the runtime.
    TSRT_REGISTERED, // The host's own.
    TSRT_HEAP,       // From malloc or new in a kernel.
    TSRT_VARIABLE,
} tsrt_region_kind;

// Which other devices can reach it.
typedef enum { TSRT_FOR_ALL, TSRT_FOR_PEERS, TSRT_AS_ITS_POOL, TSRT_FOR_NONE } tsrt_reach;

typedef struct {
    uint8_t *start;
    size_t size;
    tsrt_region_kind kind;
    const struct tsrt_variable *variable;
    int device;
    tsrt_reach reach;
} tsrt_region;

// Aligned to 256 bytes. NULL when there is no room.
void *tsrt_allocate(tsrt_region_kind kind, size_t size);
// For an allocation that is not simply the current device's.
void tsrt_assign(const void *start, int device, tsrt_reach reach);
// False if it overlaps another region.
bool tsrt_register_host_memory(void *start, size_t size);
// Frees it, or forgets a registered one.
void tsrt_release(const tsrt_region *region);
// All the current device's, but for the variables.
void tsrt_release_all(void);
// NULL when the address is in none.
const tsrt_region *tsrt_region_at(const volatile void *address);
size_t tsrt_allocated_bytes(void);
void tsrt_add_variable(const struct tsrt_variable *variable);
// A name for dynamic shared memory.
void tsrt_add_dynamic_array(const struct tsrt_variable *variable);

// The host has copied or set these bytes. Bytes copied from unwritten device memory stay unwritten.
// `from` is NULL for a memset.
void tsrt_note_copy(void *to, const void *from, size_t size);
