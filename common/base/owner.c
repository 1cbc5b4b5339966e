#include "base/owner.h"

struct ts_release_step {
    void (*release)(void *context);
    void *context;
    struct ts_release_step *next;
};

void *ts_add_part(ts_owner *owner, int *index, size_t size) {
    static int used; // Index 0 stays empty, and so stands for a part that has none yet.
    if (!*index && used + 1 == TS_MOST_PARTS)
        ts_run_out_of_memory();
    *index = *index ?: ++used;
    return owner->parts[*index] = ts_alloc(&owner->memory, 1, size);
}

void ts_on_release(ts_owner *owner, void (*release)(void *context), void *context) {
    struct ts_release_step added = {release, context, owner->releases};
    owner->releases = ts_copy(&owner->memory, &added, sizeof added);
}

void ts_end_owner(ts_owner *owner) {
    for (struct ts_release_step *each; (each = owner->releases);) {
        owner->releases = each->next;
        each->release(each->context);
    }
    ts_arena_clear(&owner->memory);
    *owner = (ts_owner){0};
}
