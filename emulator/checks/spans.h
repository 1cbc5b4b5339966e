// What translated code may touch without asking again. Each slot has its own spans, which serve
// all the tiles of one launch that pass through it.
#pragma once

#include "emulator/checks/access.h"

#pragma GCC visibility push(hidden)

enum { TSRT_KNOWN_AREAS = 16 };

// A copy, so that it can be read while another core frees the area.
typedef struct {
    uint64_t start, readable, writable;
    tsrt_area *area;
} __attribute__((aligned(32))) tsrt_known_area;

typedef struct {
    uint64_t epoch;
    ts_span *table, **filled;
    uint32_t capacity, filled_count;
    bool has_quiet_read;  // Its span depends on what the tile has written so far.
    uint64_t known_count; // The newest replace the oldest.
    tsrt_known_area known[TSRT_KNOWN_AREAS];
} __attribute__((aligned(64))) tsrt_spans;

extern tsrt_spans *tsrt_slot_spans;
extern uint64_t tsrt_span_epoch;

static inline tsrt_spans *tsrt_spans_of(const ts_resident *tile) {
    return &tsrt_slot_spans[tile->slot];
}

// Gives the slot this many empty ones.
void tsrt_reset_spans(const ts_resident *tile, uint32_t count);
void tsrt_clear_spans(tsrt_spans *spans);
// Each slot clears its own when it is next refreshed.
void tsrt_expire_spans(void);

static inline void tsrt_refresh_spans(const ts_resident *tile) {
    if (tsrt_spans_of(tile)->epoch != __atomic_load_n(&tsrt_span_epoch, __ATOMIC_RELAXED))
        tsrt_clear_spans(tsrt_spans_of(tile));
}

static inline void tsrt_reconsider_quiet_reads(const ts_resident *tile) {
    if (tsrt_spans_of(tile)->has_quiet_read)
        tsrt_clear_spans(tsrt_spans_of(tile));
}

// `first` is not 0.
static inline void tsrt_fill_span(tsrt_spans *spans, ts_span *span, uint64_t first,
                                  uint64_t count) {
    if (!span->first)
        spans->filled[spans->filled_count++] = span;
    *span = (ts_span){first, count};
}

#pragma GCC visibility pop
