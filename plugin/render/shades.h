// Colours for numbers: dark blue for the lowest through green to yellow for the highest. The reds
// are kept for what is not finite.
#pragma once

#include "model/summary.h"

// The values behind one patch of colour. Zero-initialise one to use it.
typedef struct {
    bool has_nan, has_inf, has_unavailable;
    long double sum;
    uint64_t numbers;
} ts_blend;

void ts_blend_add(ts_blend *blend, const ts_value *value);
// Both scale to the summary's range. One NaN, infinity or unavailable value colours its patch.
const char *ts_blend_style(const ts_blend *blend, const ts_summary *range);
void ts_blend_rgb(const ts_blend *blend, const ts_summary *range, uint8_t *rgb);
