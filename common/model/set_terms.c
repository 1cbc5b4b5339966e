#include "model/set_terms.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_space(const char *text) {
    return text + strspn(text, " \t\r\n");
}

static bool take(const char **cursor, char wanted) {
    *cursor = skip_space(*cursor);
    bool found = **cursor == wanted;
    *cursor += found;
    return found;
}

static bool take_number(const char **cursor, uint64_t *number) {
    *cursor = skip_space(*cursor);
    if (!isdigit((unsigned char)**cursor))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(*cursor, &end, 10);
    *cursor = end;
    return !errno && *number <= INT64_MAX;
}

static bool take_range(const char **cursor, ts_range *range) {
    *range = (ts_range){0, TS_OPEN_END, 1};
    if (take(cursor, '*'))
        return true;
    if (!take_number(cursor, &range->first))
        return false;
    range->last = range->first;
    if (!take(cursor, '-'))
        return true;
    return take_number(cursor, &range->last) &&
           (!take(cursor, ':') || (take_number(cursor, &range->step) && range->step));
}

bool ts_parse_set_term(const char *cursor, ts_set_term *term) {
    bool parenthesised = take(&cursor, '(');
    int axes = 0;
    do {
        if (axes == 3 || !take_range(&cursor, &term->axis[axes++]))
            return false;
    } while (take(&cursor, ','));
    term->is_box = axes > 1;
    for (; axes < 3; axes++)
        term->axis[axes] = (ts_range){0, 0, 1};
    return (!parenthesised || take(&cursor, ')')) && !*skip_space(cursor);
}

bool ts_set_term_has(const ts_set_term *term, uint64_t index, ts_dim3 extent) {
    if (!term->is_box)
        return ts_range_has(term->axis[0], index);
    ts_dim3 at = ts_coordinates(index, extent);
    return ts_range_has(term->axis[0], at.x) && ts_range_has(term->axis[1], at.y) &&
           ts_range_has(term->axis[2], at.z);
}
