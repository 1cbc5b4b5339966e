// What the scheduler tells the race detector.
#pragma once

#include "emulator/device/runtime.h"

void tsrt_order_launch_begins(const ts_emulated_launch *launch);
void tsrt_order_launch_ends(void);
void tsrt_order_tile_begins(const ts_resident *tile);
void tsrt_order_tile_ends(const ts_resident *tile);
// These threads pass a barrier together. Each one's context.general[TS_RIP] is the safepoint after
// its call. Threads missing from tile->live have exited. Returns a thread to stop at, or NULL.
ts_fiber *tsrt_order_barrier(const ts_resident *tile, const ts_mask *threads);
// The same for all live threads, when none has exited since the last one and all are at one place.
// Only the first thread's context is needed.
void tsrt_order_uniform_barrier(const ts_resident *tile);
// No other thread can write before the tile's next barrier. Returns a thread to stop at, or NULL.
ts_fiber *tsrt_report_held_reads(const ts_resident *tile);
// `is_syncwarp` is false for a shuffle, a vote or the like.
void tsrt_order_warp(const ts_resident *tile, uint32_t warp, uint32_t lanes, bool is_syncwarp);
// What the thread has done so far comes before whatever follows a later acquisition of the object.
// That belongs to one tile, or with NULL to the grid.
void tsrt_order_release(ts_fiber *thread, const void *object, const ts_resident *owner);
void tsrt_order_forward(const void *from, const void *to, const ts_resident *owner);
void tsrt_order_acquire(const ts_fiber *thread, const void *object);
