// What the rest of the memory layer tells the race detector.
#pragma once

#include "emulator/checks/access.h"

// `tilescope cc --races` defines it.
extern const char tilescope_races_wanted __attribute__((weak));

static inline bool tsrt_detects_races(void) {
    return &tilescope_races_wanted;
}

// The current thread is about to make this access. Returns whether it is a store that is being
// watched, which only counts, by tsrt_detect_change, if it changes something.
bool tsrt_detect(tsrt_area *area, tsrt_access *access);
void tsrt_detect_change(tsrt_area *area, const tsrt_access *access, uint64_t safepoint);
void tsrt_detect_fence(bool is_for_tile);
void tsrt_detect_allocation(tsrt_area *area);
void tsrt_detect_release(tsrt_area *area);

enum { TSRT_MOST_WATCHED_BYTES = 64 };
// If the store turns out to change memory, that is progress and, given a safepoint, an access.
void tsrt_watch_store(tsrt_area *area, const tsrt_access *access, uint64_t safepoint);
// The thread has surely made the store that is being watched, if there is one.
void tsrt_finish_store(void);
