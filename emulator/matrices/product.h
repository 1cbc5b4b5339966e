// The arithmetic of a tensor core.
#pragma once

#include "emulator/matrices/layout.h"
#include "tilescope/coord.h"

#pragma GCC visibility push(hidden)

typedef struct {
    tsrt_fragment_kind kind;
    void *fragments[TS_LANES];
} tsrt_matrix;

// d = a * b + c, where d may be c.
void tsrt_multiply(const tsrt_matrix *d, const tsrt_matrix *a, const tsrt_matrix *b,
                   const tsrt_matrix *c, bool saturates);

#pragma GCC visibility pop
