// An entry is one call into Tilescope: a command, news from the debugger, or a wrapped driver call.
#pragma once

#include "base/owner.h"

// Gives `work` a new ts_scratch and the C locale. False if memory ran out. Entries nest.
bool ts_enter(void (*work)(void *context), void *context);
// For a command that runs others as the user types them: the entries that `work` causes are not
// nested.
bool ts_enter_for_user(void (*work)(void *context), void *context);
// Whether this entry was caused by another, such as a stop inside a command.
bool ts_is_nested(void);
// It owns ts_scratch.
ts_owner *ts_this_entry(void);

typedef struct ts_undo {
    void (*undo)(void *context);
    void *context;
    struct ts_undo *next;
} ts_undo;

ts_undo *ts_push_undo(ts_undo *undo);
void ts_run_undo(ts_undo **undo);

#define TS_JOIN_(a, b) a##b
#define TS_JOIN(a, b) TS_JOIN_(a, b)
// Calls `function` on every way out of the block, also when memory runs out, which the compiler's
// own cleanup attribute would miss.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TS_ON_EXIT(function, context)                                                              \
    __attribute__((cleanup(ts_run_undo), unused)) ts_undo *TS_JOIN(undo_, __COUNTER__) =           \
        ts_push_undo(&(ts_undo){function, context})
// NOLINTEND(bugprone-macro-parentheses)
