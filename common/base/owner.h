// An owner is state with one lifetime, such as that of a stop or of a process. Each file keeps its
// own part of it, so no layer needs the types of another, and ending the owner ends them all.
#pragma once

#include "base/memory.h"

enum { TS_MOST_PARTS = 96 };

// Zero-initialise one to use it.
typedef struct {
    ts_arena memory; // For whatever its parts point to.
    void *parts[TS_MOST_PARTS];
    struct ts_release_step *releases;
} ts_owner;

void *ts_add_part(ts_owner *owner, int *index, size_t size);

// Defines `static type *name(void)`, which gives this file's part of the owner, zeroed at first.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TS_DEFINE_PART(type, name, owner)                                                          \
    static type *name(void) {                                                                      \
        static int index;                                                                          \
        ts_owner *whole = (owner);                                                                 \
        return whole->parts[index] ?: ts_add_part(whole, &index, sizeof(type));                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

// For what is not memory, such as an open file. The latest is called first. It must not allocate.
void ts_on_release(ts_owner *owner, void (*release)(void *context), void *context);
// Ends every part. The owner is empty afterwards, and can be used again.
void ts_end_owner(ts_owner *owner);
