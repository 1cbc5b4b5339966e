// What passes.S and the light executor agree on. Its fields lie just before those of translated.h,
// so r14 and r15 lead to them.
#pragma once

#define TSRT_THREAD_SIZE 128
#define TSRT_WAKE (-64)
#define TSRT_PC (-56)
#define TSRT_SAVED_RSP (-48)
#define TSRT_SAVED_RBP (-40)
#define TSRT_SAVED_RAX (-32)
#define TSRT_LIVE_WORD (-24)
#define TSRT_OTHER_LANES (-16)
#define TSRT_IS_BLOCKED (-12)
#define TSRT_STACK_LOW 16

#define TSRT_RUNNING (-80)
#define TSRT_MUST_PARK (-72)
#define TSRT_HAS_FAULTED (-71)
#define TSRT_PHASE (-64)
#define TSRT_NEXT_TILES_PHASE (-56)
#define TSRT_FREE_STACK (-48)
#define TSRT_STACK_STRIDE (-40)
#define TSRT_USABLE (-32)
#define TSRT_CORE_STACK (-24)
#define TSRT_ENTRY (-16)
#define TSRT_AT_BARRIER (-8)
#define TSRT_YIELDS (-4)
#define TSRT_BUDGET 56

// Backward branches in a turn. Threads that stride through memory share lines of the cache only if
// their turns are short.
#define TSRT_LIGHT_BUDGET 61
// From a hook's return address to where its thread goes on.
#define TSRT_PAST_SAFEPOINT 13

#ifndef __ASSEMBLER__
#include "emulator/execution/tiles.h"

#define TSRT_IN_THREAD(field, offset)                                                              \
    (offsetof(tsrt_light_thread, field) == offsetof(tsrt_light_thread, ptx) + (offset))
#define TSRT_IN_TILE(field, offset)                                                                \
    (offsetof(tsrt_tile, field) == offsetof(tsrt_tile, ptx) + (offset))

_Static_assert(
    sizeof(tsrt_light_thread) == TSRT_THREAD_SIZE && TSRT_IN_THREAD(wake, TSRT_WAKE) &&
        TSRT_IN_THREAD(pc, TSRT_PC) && TSRT_IN_THREAD(rsp, TSRT_SAVED_RSP) &&
        TSRT_IN_THREAD(rbp, TSRT_SAVED_RBP) && TSRT_IN_THREAD(rax, TSRT_SAVED_RAX) &&
        TSRT_IN_THREAD(live_word, TSRT_LIVE_WORD) &&
        TSRT_IN_THREAD(other_lanes, TSRT_OTHER_LANES) &&
        TSRT_IN_THREAD(is_blocked, TSRT_IS_BLOCKED) &&
        TSRT_IN_THREAD(ptx.stack_low, TSRT_STACK_LOW) && TSRT_IN_TILE(core.current, TSRT_RUNNING) &&
        TSRT_IN_TILE(core.must_park, TSRT_MUST_PARK) &&
        TSRT_IN_TILE(core.has_faulted, TSRT_HAS_FAULTED) && TSRT_IN_TILE(phase, TSRT_PHASE) &&
        TSRT_IN_TILE(next_tiles_phase, TSRT_NEXT_TILES_PHASE) &&
        TSRT_IN_TILE(free_stack, TSRT_FREE_STACK) &&
        TSRT_IN_TILE(stack_stride, TSRT_STACK_STRIDE) && TSRT_IN_TILE(usable_stack, TSRT_USABLE) &&
        TSRT_IN_TILE(core_stack, TSRT_CORE_STACK) && TSRT_IN_TILE(entry, TSRT_ENTRY) &&
        TSRT_IN_TILE(at_barrier, TSRT_AT_BARRIER) && TSRT_IN_TILE(yields, TSRT_YIELDS) &&
        TSRT_IN_TILE(ptx.budget, TSRT_BUDGET) && TSRT_PAST_SAFEPOINT == TS_SAFEPOINT_SIZE + 1,
    "passes.S needs new numbers");

#pragma GCC visibility push(hidden)
// Gives a turn to each thread from `first` on that is awake. It returns at the one whose PC is
// tsrt_end_pass, or after a fault.
void tsrt_run_pass(ts_ptx_tile *tile, ts_ptx_thread *first, ts_span *spans, uint8_t *window);
void tsrt_end_pass(void);
// The PC of a thread that has not begun.
void tsrt_enter_kernel(void);

// The hooks. They switch threads at once, since no debugger needs to find one at a safepoint.
void tsrt_light_safepoint(void);
void tsrt_light_barrier(ts_ptx_thread *thread);
void tsrt_light_yield(ts_ptx_thread *thread);
void tsrt_light_exit(ts_ptx_thread *thread, bool has_overflowed);
#pragma GCC visibility pop
#endif
