#include "model/set.h"

#include <ctype.h>
#include <string.h>

static const uint64_t MAX_ENUMERATED = 1 << 24;

ts_error ts_set_parse(ts_set *set, const char *text) {
    if (strlen(text) > TS_MAX_SET_LENGTH)
        return ts_errorf("A set is at most %d characters long. Use a range, such as 0-31.",
                         TS_MAX_SET_LENGTH);
    text = ts_trim(text, strlen(text));
    set->given = true;
    bool *named = ts_equal(text, "all")       ? &set->all
                  : ts_equal(text, "flagged") ? &set->flagged
                  : ts_equal(text, "frozen")  ? &set->frozen
                                              : NULL;
    if (named) {
        *named = true;
        return NULL;
    }
    ts_set_term term = {.text = text};
    if (!ts_parse_set_term(text, &term))
        return ts_errorf(
            "\"%s\" is not a set. Write all, flagged, frozen, an index below 2^63 (5), "
            "a range (0-31, 1-31:2) or coordinates (2,0-3,*).",
            ts_excerpt(text));
    for (int axis = 0; axis < 3; axis++)
        if (term.axis[axis].first > term.axis[axis].last)
            return ts_errorf("The range in \"%s\" runs backwards. Put the smaller number first.",
                             ts_excerpt(text));
    *TS_PUSH(ts_scratch, set->terms) = term;
    return NULL;
}

ts_set ts_set_of(uint64_t index) {
    ts_set set = {.given = true};
    *TS_PUSH(ts_scratch, set.terms) = (ts_set_term){
        .axis = {{index, index, 1}, {0, 0, 1}, {0, 0, 1}}, .text = ts_format("%lu", index)};
    return set;
}

ts_set ts_set_keep(ts_arena *arena, const ts_set *set) {
    ts_set copy = *set;
    copy.terms.count = 0;
    TS_EACH (term, set->terms) {
        ts_set_term *kept = TS_PUSH(arena, copy.terms);
        *kept = *term;
        kept->text = ts_keep(arena, term->text);
    }
    return copy;
}

static uint64_t range_count_below(ts_range range, uint64_t limit) {
    return limit <= range.first ? 0
                                : (TS_MIN(range.last, limit - 1) - range.first) / range.step + 1;
}

static uint64_t term_count_below(const ts_set_term *term, ts_dim3 extent, uint64_t limit) {
    const ts_range *axis = term->axis;
    if (!term->is_box)
        return range_count_below(axis[0], limit);
    ts_dim3 end = ts_coordinates(limit, extent);
    uint64_t row = range_count_below(axis[0], extent.x);
    uint64_t count = range_count_below(axis[2], end.z) * range_count_below(axis[1], extent.y) * row;
    if (ts_range_has(axis[2], end.z))
        count += range_count_below(axis[1], end.y) * row +
                 (ts_range_has(axis[1], end.y) ? range_count_below(axis[0], end.x) : 0);
    return count;
}

bool ts_set_has(const ts_set *set, uint64_t index, ts_dim3 extent) {
    TS_EACH (term, set->terms)
        if (ts_set_term_has(term, index, extent))
            return true;
    return set->all;
}

ts_mask ts_set_mask(const ts_set *set, ts_dim3 extent) {
    ts_mask whole = ts_mask_first(ts_volume(extent)), mask = {0};
    if (set->all)
        return whole;
    TS_EACH_THREAD (thread, &whole)
        if (ts_set_has(set, thread, extent))
            ts_mask_add(&mask, thread);
    return mask;
}

bool ts_set_count(const ts_set *set, ts_dim3 extent, uint64_t limit, uint64_t *count) {
    limit = TS_MIN(limit, ts_volume(extent));
    *count = set->all ? limit : 0;
    if (set->all || !set->terms.count)
        return true;
    if (set->terms.count == 1) {
        *count = term_count_below(set->terms.items, extent, limit);
        return true;
    }
    if (limit > MAX_ENUMERATED)
        return false;
    for (uint64_t index = 0; index < limit; index++)
        *count += ts_set_has(set, index, extent);
    return true;
}

ts_error ts_set_check(const ts_set *set, ts_dim3 extent, const char *noun) {
    TS_EACH (term, set->terms) {
        uint64_t limits[] = {term->is_box ? extent.x : ts_volume(extent), extent.y, extent.z};
        for (int axis = 0; axis < 3; axis++)
            if (term->axis[axis].last != TS_OPEN_END && term->axis[axis].last >= limits[axis])
                return ts_errorf(
                    "%c%s %s is outside the %s, whose extent is %s. Choose from 0-%lu.",
                    toupper(*noun), noun + 1, ts_excerpt(term->text),
                    ts_equal(noun, "tile") ? "grid" : "tile", ts_dim3_text(extent),
                    ts_volume(extent) - 1);
    }
    return NULL;
}

bool ts_set_single(const ts_set *set, ts_dim3 extent, uint64_t *index) {
    if (set->all || set->flagged || set->frozen || set->terms.count != 1)
        return false;
    const ts_set_term *term = set->terms.items;
    const ts_range *axis = term->axis;
    *index = term->is_box
                 ? ts_linear((ts_dim3){axis[0].first, axis[1].first, axis[2].first}, extent)
                 : axis[0].first;
    return term_count_below(term, extent, ts_volume(extent)) == 1;
}

const char *ts_indices_text(const ts_indices *indices) {
    const uint64_t *at = indices->items;
    ts_text text = {0};
    for (size_t first = 0, last; first < indices->count; first = last + 1) {
        uint64_t step = first + 1 < indices->count ? at[first + 1] - at[first] : 1;
        for (last = first; last + 1 < indices->count && at[last + 1] - at[last] == step;)
            last++;
        if (step > 1 && last - first < 2)
            last = first;
        ts_addf(&text, "%s%lu", first ? " " : "", at[first]);
        if (last > first)
            ts_addf(&text, "-%lu", at[last]);
        if (last > first && step > 1)
            ts_addf(&text, ":%lu", step);
    }
    return ts_string(&text);
}

const char *ts_mask_text(const ts_mask *mask) {
    uint64_t members[TS_TILE_THREADS];
    ts_indices indices = {members, 0};
    TS_EACH_THREAD (thread, mask)
        members[indices.count++] = thread;
    return ts_indices_text(&indices);
}

const char *ts_dim3_text(ts_dim3 value) {
    return ts_format("(%u,%u,%u)", value.x, value.y, value.z);
}

const char *ts_position_text(uint64_t index, ts_dim3 extent) {
    return extent.y == 1 && extent.z == 1 ? ts_format("%lu", index)
                                          : ts_dim3_text(ts_coordinates(index, extent));
}
