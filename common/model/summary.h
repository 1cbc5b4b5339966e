// Statistics of a stream of values, in constant memory.
#pragma once

#include "model/value.h"

enum { TS_TREND_BUCKETS = 32 };

// Zero-initialise one to use it. Structs and arrays add each of their numbers to nan, inf, min
// and max.
typedef struct {
    uint64_t count, unavailable, nan, inf;
    ts_value min, max; // Of the finite numbers; without a type when there is none.
    long double lowest, highest;
    // The mean by position in the stream. Neighbours merge whenever the buckets are full.
    struct ts_bucket {
        double sum;
        uint64_t numbers;
        bool non_finite;
    } trend[TS_TREND_BUCKETS];
    uint32_t merges;
} ts_summary;

void ts_summary_add(ts_summary *summary, const ts_value *value);
// One character per bucket: a bar, "!" where a number is not finite, or "·" where there is none.
const char *ts_sparkline(const ts_summary *summary);
