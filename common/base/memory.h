// Arenas and growing arrays. Allocation never fails: running out ends the current entry.
#pragma once

#include "tilescope/error.h"

#include <stdbool.h>
#include <stddef.h>

// Zero-initialise one to use it.
typedef struct ts_arena {
    struct ts_block *blocks;
    struct ts_arena *children, *sibling;
} ts_arena;

// Lasts for the current entry.
extern ts_arena *ts_scratch;

// Ends the current entry.
extern void (*ts_run_out_of_memory)(void) __attribute__((noreturn));

// Zeroed memory.
void *ts_alloc(ts_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *ts_copy(ts_arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
// An arena that can be cleared sooner than its parent, and is cleared with it.
ts_arena *ts_arena_child(ts_arena *parent);
void ts_arena_clear(ts_arena *arena);

void *ts_grow(ts_arena *arena, void *items, size_t count, size_t size);

#define TS_COUNT(array) (sizeof(array) / sizeof *(array))
#define TS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TS_MAX(a, b) ((a) > (b) ? (a) : (b))

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression)
#define TS_NEW(arena, type, count) ((type *)ts_alloc(arena, count, sizeof(type)))

// A list is any struct with `items` and `count`, empty at first and grown only by TS_PUSH.
#define TS_LIST(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

// Appends a zeroed item and gives its address. Earlier items may move.
#define TS_PUSH(arena, list)                                                                       \
    ((list).items = ts_grow(arena, (void *)(list).items, (list).count, sizeof *(list).items),      \
     &(list).items[(list).count++])

#define TS_EACH(item, list)                                                                        \
    for (__typeof__(&*(list).items) item = (list).items;                                           \
         item && item < (list).items + (list).count; item++)

// How many items pass `test`, an expression in the pointer `item`. Those that do must come first.
#define TS_COUNT_LEADING(item, list, test)                                                         \
    ({                                                                                             \
        size_t low_ = 0, high_ = (list).count;                                                     \
        while (low_ < high_) {                                                                     \
            size_t middle_ = low_ + (high_ - low_) / 2;                                            \
            __typeof__(&*(list).items) item = &(list).items[middle_];                              \
            if (test)                                                                              \
                low_ = middle_ + 1;                                                                \
            else                                                                                   \
                high_ = middle_;                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })

#define TS_SORT(list, compare)                                                                     \
    ((list).count ? qsort((void *)(list).items, (list).count, sizeof *(list).items, compare)       \
                  : (void)0)
// NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression)

#define TS_ORDER(a, b) (((a) > (b)) - ((a) < (b)))
