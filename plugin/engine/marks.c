#include "engine/marks.h"

#include "base/text.h"

void ts_marks_change(ts_marks *marks, const ts_region *region, bool mark, bool inverted) {
    struct ts_mark_change change = {.marks = mark, .inverted = inverted};
    TS_EACH (patch, *region) {
        ts_patch *kept = TS_PUSH(marks->memory, change.region);
        *kept = *patch;
        kept->tiles = ts_set_keep(marks->memory, &patch->tiles);
    }
    *TS_PUSH(marks->memory, marks->changes) = change;
}

void ts_marks_prolong(ts_marks *marks, const ts_named_launches *running) {
    struct ts_mark_change *change = &marks->changes.items[marks->changes.count - 1];
    TS_EACH (each, *running)
        *TS_PUSH(marks->memory, change->lasting) =
            (ts_named_launch){each->launch, ts_keep(marks->memory, each->name)};
}

void ts_marks_clear(ts_marks *marks) {
    ts_arena_clear(marks->memory);
    *marks = (ts_marks){marks->memory};
}

// Adds the threads that the change names in this tile of `source`, and says if it names `source`.
static bool add_named(const struct ts_mark_change *change, const ts_launch *source,
                      const ts_launch *launch, uint64_t tile, ts_mask *inside) {
    bool names_source = false;
    TS_EACH (patch, change->region) {
        if (!ts_same_launch(patch->launch, source->id))
            continue;
        names_source = true;
        if (ts_set_has(&patch->tiles, tile, launch->grid))
            *inside = ts_mask_or(inside, &patch->threads);
    }
    return names_source;
}

static bool came_later(const struct ts_mark_change *change, const ts_launch *launch) {
    TS_EACH (each, change->lasting)
        if (ts_same_launch(each->launch.id, launch->id))
            return false;
    return true;
}

ts_mask ts_marks_of(const ts_marks *marks, const ts_launch *launch, uint64_t tile) {
    ts_mask marked = {0}, whole = ts_mask_first(ts_volume(launch->block));
    TS_EACH (change, marks->changes) {
        ts_mask inside = {0};
        bool names_launch = add_named(change, launch, launch, tile, &inside);
        if (launch->entry && came_later(change, launch))
            TS_EACH (earlier, change->lasting)
                if (earlier->launch.entry == launch->entry)
                    names_launch |= add_named(change, &earlier->launch, launch, tile, &inside);
        if (change->inverted && names_launch)
            inside = ts_mask_without(&whole, &inside);
        marked = change->marks ? ts_mask_or(&marked, &inside) : ts_mask_without(&marked, &inside);
    }
    return ts_mask_and(&marked, &whole);
}

bool ts_marks_reach(const ts_marks *marks, const ts_launch *launch, uint64_t first) {
    enum { MOST_EXAMINED = 1 << 20 };
    uint64_t end = ts_volume(launch->grid);
    for (uint64_t tile = first; tile < end; tile++) {
        ts_mask marked = ts_marks_of(marks, launch, tile);
        if (!ts_mask_empty(&marked) || tile - first == MOST_EXAMINED)
            return true;
    }
    return false;
}
