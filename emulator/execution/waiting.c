// How instructions wait for each other, poll and fail, as executor.h says. Both executors leave the
// rules of barriers and warps to device/.
#include "emulator/execution/tiles.h"

#include <stdarg.h>
#include <stdio.h>

enum { ILLEGAL_ADDRESS = 700, ILLEGAL_INSTRUCTION = 715 };

static void end_turn(ts_ptx_thread *thread) {
    tsrt_tile *tile = tsrt_tile_of(thread->tile);
    if (!tile->is_light) {
        tsrt_yield();
    } else if (tile->core.current == thread) {
        tile->core.must_park = true;
        tile->threads[thread->linear].is_blocked = ((const ts_fiber *)thread->owner)->blockage;
    }
}

void tsrt_raise(ts_ptx_thread *thread, int error, const char *format, ...) {
    char name[sizeof tilescope_emulator.fault.name];
    va_list values;
    va_start(values, format);
    vsnprintf(name, sizeof name, format, values);
    va_end(values);
    tsrt_fault_in(thread->owner, error, name, NULL, 0);
    tsrt_yield();
}

void tsrt_note_progress(ts_ptx_thread *thread) {
    tsrt_tile *tile = tsrt_tile_of(thread->tile);
    tile->writes++;
    if (!tile->is_light)
        tsrt_progress++;
}

static void poll_at(const ts_ptx_thread *thread, ts_poll what, tsrt_site site) {
    tsrt_poll(what, tsrt_users_safepoint(thread->owner, site.safepoint, site.frame));
}

void tsrt_note_poll(ts_ptx_thread *thread, bool reads_clock) {
    if (tsrt_tile_of(thread->tile)->is_light)
        end_turn(thread);
    else
        poll_at(thread, reads_clock ? TS_POLLS_CLOCK : TS_POLLS_MEMORY, tsrt_site_of(thread));
}

void tsrt_note_end_of_polling(ts_ptx_thread *thread) {
    ts_fiber *fiber = thread->owner;
    fiber->polls = fiber->poll = 0;
}

void tsrt_poll_memory(ts_ptx_thread *thread, tsrt_site site, bool must_yield) {
    if (!tsrt_tile_of(thread->tile)->is_light)
        poll_at(thread, TS_POLLS_MEMORY, site);
    else if (must_yield)
        end_turn(thread);
}

static void meet(tsrt_member self, uint32_t mask, tsrt_collective *perform, bool orders_memory) {
    tsrt_member *member = &tsrt_tile_of(self.thread->tile)->members[self.thread->linear];
    *member = self;
    tsrt_wait_for_lanes(self.thread->owner, member, mask, perform, orders_memory);
    end_turn(self.thread);
}

void tsrt_meet_warp(tsrt_member self, uint32_t mask, tsrt_collective *perform, bool orders_memory) {
    if (mask >> self.thread->lane & 1)
        meet(self, mask, perform, orders_memory);
    else
        tsrt_raise(self.thread, ILLEGAL_INSTRUCTION,
                   "a warp primitive whose mask leaves out its own lane");
}

void tsrt_meet_active_lanes(tsrt_member self, tsrt_collective *perform) {
    meet(self, 0, perform, false);
}

void tsrt_use_barrier(ts_ptx_thread *thread, uint32_t barrier, uint32_t count,
                      tsrt_barrier_kind kind, bool predicate, void *result) {
    ts_fiber *fiber = thread->owner;
    fiber->pending = result;
    tsrt_wait_at_barrier(fiber, barrier, count, kind, predicate);
    end_turn(thread);
}

void tsrt_arrive_at_cluster(ts_ptx_thread *thread) {
    tsrt_join_cluster_barrier(thread->owner);
}

void tsrt_wait_for_cluster(ts_ptx_thread *thread) {
    if (tsrt_await_cluster_barrier(thread->owner))
        end_turn(thread);
}

uint32_t tsrt_cluster_rank(const ts_ptx_tile *tile) {
    return ((const ts_resident *)tile->owner)->rank;
}

void tsrt_overflow(ts_ptx_thread *thread) {
    tsrt_raise(thread, ILLEGAL_ADDRESS, "a stack overflow, past %lu KB", thread->stack_size >> 10);
}

static void wait_for_tile(ts_ptx_thread *thread) {
    tsrt_use_barrier(thread, 0, 0, TSRT_ONLY_WAIT, false, NULL);
}

static void leave(ts_ptx_thread *thread, bool has_overflowed) {
    if (has_overflowed)
        tsrt_overflow(thread);
    else
        tsrt_leave_kernel();
}

const ts_ptx_hooks tsrt_scheduled_hooks = {.before_safepoint = tsrt_before_line,
                                           .safepoint = tsrt_pass_safepoint,

                                           .decode = tsrt_decode,
                                           .barrier = wait_for_tile,
                                           .end_budget = end_turn,
                                           .exit = leave};
