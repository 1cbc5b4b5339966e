// The memory of the slots that tiles run in.
#include "emulator/device/device.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static ts_emulator *const device = &tilescope_emulator;

static struct {
    uint8_t *start;
    size_t size;
} * stacks;

void *tsrt_reserve(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        tsrt_die("Cannot reserve %zu MB of addresses: %s. Raise `ulimit -v`, or lower "
                 "TILESCOPE_SMS.",
                 (size >> 20) + 1, strerror(errno));
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

// LLDB gives a step up if the program stops at a higher address than the stepped frame's.
static uint64_t new_scheduler_stack(void) {
    enum { SIZE = 1 << 20, MARGIN = 64 };
    void *low =
        mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    return (uint64_t)(low == MAP_FAILED ? tsrt_reserve(SIZE) : low) + SIZE - MARGIN;
}

void tsrt_build_places(void) {
    size_t slots = tsrt_multiprocessors() * TSRT_SM_TILES;
    ts_fiber *fibers = tsrt_reserve(slots * TS_TILE_THREADS * sizeof *fibers);
    uint8_t *shared = tsrt_reserve(slots * TSRT_SHARED_SIZE);
    device->residents = tsrt_reserve(slots * sizeof *device->residents);
    stacks = tsrt_reserve(slots * sizeof *stacks);
    for (size_t slot = 0; slot < slots; slot++)
        device->residents[slot] = (ts_resident){.fibers = fibers + slot * TS_TILE_THREADS,
                                                .shared = shared + slot * TSRT_SHARED_SIZE,
                                                .slot = slot};
    device->scheduler_pc = (uint64_t)tsrt_enter_scheduler;
    device->scheduler_pc_for_held = (uint64_t)tsrt_enter_held;
    device->scheduler_stack = tsrt_scheduler_stack = new_scheduler_stack();
    device->slots = slots;
}

void tsrt_occupy(ts_resident *tile, ts_emulated_launch *launch, uint64_t index) {
    uint32_t size = ts_volume(launch->block);
    *tile = (ts_resident){launch,
                          index,
                          tile->fibers,
                          tile->shared,
                          tile->slot,
                          size,
                          .live_count = size,
                          .cluster = index,
                          .peers = {tile->slot}};
    memset(&tile->live, 0xff, size / TS_LANES * sizeof *tile->live.warp);
    if (size % TS_LANES)
        tile->live.warp[size / TS_LANES] = (1U << size % TS_LANES) - 1;
}

uint64_t tsrt_stacks_of(const ts_resident *tile, size_t size) {
    __auto_type own = &stacks[tile->slot];
    if (own->size < size) {
        if (own->start)
            munmap(own->start, own->size);
        own->start = tsrt_reserve(size);
        own->size = size;
    }
    return (uint64_t)own->start;
}

bool tsrt_is_in_a_stack(const void *address) {
    for (uint32_t slot = 0; slot < device->slots; slot++)
        if ((uintptr_t)address - (uintptr_t)stacks[slot].start < stacks[slot].size)
            return true;
    return false;
}
