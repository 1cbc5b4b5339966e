// What the rest of the memory layer tells the race detector.
#pragma once

#include "emulator/checks/access.h"

// 1 if races are detected, -1 if not, and 0 until something has asked.
extern int8_t tilescope_race_detection;
bool tsrt_choose_race_detection(void);

static inline bool tsrt_detects_races(void) {
    return tilescope_race_detection ? tilescope_race_detection > 0 : tsrt_choose_race_detection();
}

// Only a copy writes constants, so their reads are not recorded while there is a single stream.
extern bool tsrt_watches_constants;

// The thread is about to make this access. Returns whether it is a store that is being watched,
// which only counts if it changes something.
bool tsrt_detect(ts_fiber *thread, tsrt_area *area, tsrt_access *access);
// The two halves of a fence. The first releases, and the second acquires.
void tsrt_detect_fence(ts_fiber *thread, bool is_for_tile);
void tsrt_detect_acquisition(ts_fiber *thread, bool is_for_tile);
// Whoever acquires the object sees the operation in hand as complete. Outside one, that holds for
// all the cp.async copies that the thread has begun.
void tsrt_detect_completion(const ts_fiber *thread, const void *object, const ts_resident *owner);
// The thread tells others of its cluster about its progress, and not by a barrier of the tile.
void tsrt_detect_signal(const ts_fiber *thread, uint64_t safepoint, uint64_t frame);
// A thread of the tile does an atomic with the system's scope, so the host may be polling it.
void tsrt_note_system_atomic(const ts_resident *tile);
void tsrt_detect_allocation(tsrt_area *area);
void tsrt_detect_release(tsrt_area *area);

enum { TSRT_MOST_WATCHED_BYTES = 64 };
typedef void tsrt_change_observer(ts_fiber *thread, tsrt_area *area, const tsrt_access *access,
                                  uint64_t safepoint);
// If the store turns out to change memory, that is progress, and the observer is told if there is
// one.
void tsrt_watch_store(ts_fiber *thread, tsrt_area *area, const tsrt_access *access,
                      uint64_t safepoint, tsrt_change_observer *observer);
// The thread has surely made the store that is being watched, if there is one.
void tsrt_finish_store(ts_fiber *thread);
