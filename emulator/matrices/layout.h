// Which elements of a matrix each lane's fragment holds. CUDA leaves that open, but programs rely
// on it, so it is as an H100 has it.
#pragma once

#include "cuda/tilescope/fragments.h"

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// As __TS_KIND packs it.
typedef union {
    unsigned packed;
    struct {
        uint8_t role, element, rows, columns;
    };
} tsrt_fragment_kind;

enum { TSRT_MOST_FRAGMENT_ELEMENTS = 16 };

// A fragment is a few runs of neighbouring elements. Distances in the matrix count elements.
typedef struct {
    uint32_t element_size, count;
    uint32_t stored; // More than `count` if it repeats its elements.
    uint32_t run;    // How many follow each other in memory.
    size_t within_quad, between_quads;
    size_t offsets[TSRT_MOST_FRAGMENT_ELEMENTS]; // Lane 0's.
} tsrt_layout;

void tsrt_lay_out(tsrt_layout *layout, tsrt_fragment_kind kind, size_t row_step,
                  size_t column_step);

static inline size_t tsrt_lane_offset(const tsrt_layout *layout, uint32_t lane) {
    return lane % 4 * layout->within_quad + lane / 4 * layout->between_quads;
}

#pragma GCC visibility pop
