// What a slot holds for a tile of translated code, whichever executor runs it.
#pragma once

#include "emulator/checks/spans.h"
#include "emulator/device/device.h"

#pragma GCC visibility push(hidden)

typedef struct {
    // Only the light executor uses these. A thread runs if `wake` is not beyond its tile's phase.
    uint64_t wake, pc, rsp, rbp, rax;
    uint32_t *live_word, other_lanes;
    bool is_blocked; // In the scheduler's way, by its fiber.

    ts_ptx_thread ptx __attribute__((aligned(64))); // Its owner is its fiber.
} tsrt_light_thread;

typedef struct {
    // Only the light executor uses these.
    tsrt_core core;
    uint64_t phase, next_tiles_phase;
    uint64_t free_stack, stack_stride, usable_stack, core_stack;
    void (*entry)(void);
    uint32_t at_barrier, yields;

    ts_ptx_tile ptx; // Its owner is its ts_resident.
    bool is_light, is_unchecked;
    uint64_t writes;        // Those that no span allowed.
    uint64_t first_stack;   // The low end of its usable part.
    uint64_t window_extent; // How far from the window's start an address means shared memory.
    uint8_t *canonical;     // The scheduler's window.
    void *history;          // The race detector's.
    tsrt_member members[TS_TILE_THREADS];
    tsrt_light_thread threads[TS_TILE_THREADS + 1];
} tsrt_tile;

static inline tsrt_tile *tsrt_tile_of(const ts_ptx_tile *ptx) {
    return (tsrt_tile *)((uint8_t *)ptx - offsetof(tsrt_tile, ptx));
}

// It chooses `admit` by itself.
void tsrt_set_hooks(tsrt_tile *tile, const ts_ptx_hooks *hooks);
// Call it after tsrt_occupy.
tsrt_tile *tsrt_begin_translated_tile(ts_resident *resident, uint8_t *window,
                                      const ts_ptx_hooks *hooks);
// Gives a new fiber of the scheduler its stack and its registers.
void tsrt_begin_translated_thread(ts_fiber *fiber);
// Puts into the fiber's registers the four that never change.
void tsrt_set_fixed_registers(ts_fiber *fiber);

// For a hook. Read as one vector, its two words would have to wait until their stores are done.
#define TSRT_CALLING_SITE                                                                          \
    ((tsrt_site){(uint64_t)__builtin_return_address(0),                                            \
                 *(const volatile uint64_t *)__builtin_frame_address(0)})

// waiting.c

extern const ts_ptx_hooks tsrt_scheduled_hooks;
void tsrt_overflow(ts_ptx_thread *thread);
// The thread has read what another may be about to change.
void tsrt_poll_memory(ts_ptx_thread *thread, tsrt_site site, bool must_yield);

// memory.c

void *tsrt_admit_access(void *address, uint32_t how, ts_span *span, ts_ptx_thread *thread);

// The same, which also gives the area if it is one whose accesses can race, and otherwise NULL.
void *tsrt_admit_at(void *address, uint32_t how, ts_span *span, ts_ptx_thread *thread,
                    tsrt_site site, const tsrt_known_area **racing);
// Where in translated code the thread is, whether it runs or waits.
tsrt_site tsrt_site_of(const ts_ptx_thread *thread);

// racing.c

// The hook `admit`, while races are detected.
void *tsrt_admit_and_detect(void *address, uint32_t how, ts_span *span, ts_ptx_thread *thread);

#pragma GCC visibility pop
