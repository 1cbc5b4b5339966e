#include "render/folding.h"

#include <math.h>

// Odd and even threads, or the four of a quad, often differ while each kind is regular.
enum { WIDEST_STRIDE = 4, SHORTEST_RUN = 3 };

static bool is_number(const ts_value *value) {
    return value->type && ts_is_scalar(value->type) && value->type->kind != TS_ENUM &&
           value->type->kind != TS_BOOL && isfinite(ts_value_number(value));
}

static bool continues(const ts_value *a, const ts_value *b, const ts_value *c) {
    if (ts_value_same(a, b))
        return ts_value_same(b, c);
    if (!is_number(a) || !is_number(b) || !is_number(c))
        return false;
    long double step = ts_value_number(b) - ts_value_number(a);
    return step != 0 && ts_value_number(c) - ts_value_number(b) == step;
}

static bool row_continues(const ts_row *c, size_t stride, size_t columns) {
    const ts_row *b = c - stride, *a = b - stride;
    if (a->tile != c->tile || b->tile != c->tile || a->changed != c->changed ||
        b->changed != c->changed || c->thread - b->thread != b->thread - a->thread)
        return false;
    for (size_t column = 0; column < columns; column++)
        if (!continues(&a->values[column], &b->values[column], &c->values[column]))
            return false;
    return true;
}

// How many rows `stride` interleaved runs cover, or 0 if one of them would be too short.
static size_t covered(const ts_row *first, size_t available, size_t stride, size_t columns) {
    size_t count = 2 * stride;
    while (count < available && row_continues(first + count, stride, columns))
        count++;
    return count >= SHORTEST_RUN * stride ? count : 0;
}

ts_folds ts_fold_rows(const ts_rows *rows, size_t columns) {
    ts_folds folds = {0};
    for (size_t start = 0, span; start < rows->count; start += span) {
        size_t best_stride = 1;
        span = 1;
        for (size_t stride = 1; stride <= WIDEST_STRIDE; stride++) {
            size_t count = covered(rows->items + start, rows->count - start, stride, columns);
            if (count * best_stride > span * stride) {
                span = count;
                best_stride = stride;
            }
        }
        for (size_t offset = 0; offset < best_stride; offset++)
            *TS_PUSH(ts_scratch, folds) =
                (ts_fold){rows->items + start + offset,
                          (span - offset + best_stride - 1) / best_stride, best_stride};
    }
    return folds;
}
