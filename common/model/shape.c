#include "model/shape.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool take_extent(const char **cursor, uint64_t *extent) {
    const char *start = ts_skip_space(*cursor);
    size_t length = *start == '*' ? 1 : strspn(start, "0123456789");
    *extent = strtoull(ts_substring(ts_scratch, start, length), NULL, 10);
    *cursor = ts_skip_space(start + length);
    return *extent || *start == '*';
}

ts_error ts_shape_parse(const char *text, ts_shape *shape) {
    *shape = (ts_shape){0};
    uint32_t open_axes = 0;
    for (const char *cursor = text;; cursor++) {
        if (shape->rank == TS_MAX_RANK)
            return ts_errorf("A shape has at most %d axes. Merge some of them.", TS_MAX_RANK);
        uint64_t *extent = &shape->extent[shape->rank++];
        if (!take_extent(&cursor, extent) || (open_axes += !*extent) > 1 ||
            (*cursor && tolower((unsigned char)*cursor) != 'x'))
            return ts_errorf("\"%s\" is not a shape. Write a length (96) or rows and columns "
                             "(8x12), all above 0. One of them may be *.",
                             ts_excerpt(text));
        if (!*cursor)
            return NULL;
    }
}

const char *ts_shape_text(const ts_shape *shape) {
    ts_text text = {0};
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        ts_addf(&text, "%s%s", axis ? "x" : "",
                shape->extent[axis] ? ts_format("%lu", shape->extent[axis]) : "*");
    return ts_string(&text);
}

uint64_t ts_shape_volume(const ts_shape *shape) {
    uint64_t volume = 1;
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        if (__builtin_mul_overflow(volume, shape->extent[axis] ?: 1, &volume))
            return UINT64_MAX;
    return volume;
}

static ts_error parse_range(const char *text, const ts_shape *whole, uint32_t axis,
                            ts_range *range) {
    ts_set set = {0};
    if (ts_set_parse(&set, text) || !set.terms.count)
        return ts_errorf("\"%s\" is not a range. For each axis write *, an index (5), or an "
                         "ascending range (0-7, 0-62:2), as in --slice 0-7,*.",
                         ts_excerpt(text));
    if (strchr(text, '*'))
        return NULL;
    *range = set.terms.items->axis[0];
    if (range->last >= whole->extent[axis])
        return ts_errorf("The range %s is outside the shape %s. Choose from 0-%lu.",
                         ts_excerpt(text), ts_shape_text(whole), whole->extent[axis] - 1);
    return NULL;
}

ts_error ts_slice_parse(const char *text, const ts_shape *whole, ts_slice *slice, ts_shape *part) {
    *part = *whole;
    for (uint32_t axis = 0; axis < whole->rank; axis++) {
        ts_range *range = &slice->axis[axis];
        *range = (ts_range){0, whole->extent[axis] - 1, 1};
        if (text) {
            size_t length = strcspn(text, ",");
            TS_TRY(parse_range(ts_trim(text, length), whole, axis, range));
            text = text[length] ? text + length + 1 : NULL;
        }
        part->extent[axis] = (range->last - range->first) / range->step + 1;
    }
    if (text)
        return ts_errorf("The slice has more ranges than the shape %s has axes. Remove some, or "
                         "give --shape.",
                         ts_shape_text(whole));
    return NULL;
}

void ts_slice_position(const ts_slice *slice, const ts_shape *part, uint64_t index,
                       uint64_t *position) {
    for (uint32_t axis = part->rank; axis-- > 0; index /= part->extent[axis])
        position[axis] =
            slice->axis[axis].first + index % part->extent[axis] * slice->axis[axis].step;
}
