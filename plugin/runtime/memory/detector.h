// What the rest of the memory layer tells the race detector.
#pragma once

#include "runtime/memory/access.h"

// `tilescope cc --races` defines it.
extern const char tilescope_races_wanted __attribute__((weak));

static inline bool tsrt_detects_races(void) {
    return &tilescope_races_wanted;
}

// The current thread is about to make this access.
void tsrt_detect(tsrt_area *area, const tsrt_access *access);
void tsrt_detect_fence(bool is_for_tile);
void tsrt_detect_allocation(tsrt_area *area);
void tsrt_detect_release(tsrt_area *area);
