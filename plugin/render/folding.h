// Finds the rows of a watch table that one line can stand for.
#pragma once

#include "engine/watch.h"

// Rows first[0], first[stride], ... in which every column is equal or evenly spaced.
typedef struct {
    const ts_row *first;
    size_t count, stride;
} ts_fold;

typedef TS_LIST(ts_fold) ts_folds;

ts_folds ts_fold_rows(const ts_rows *rows, size_t columns);
