// libedit, loaded when the console opens, so that all else works where it is missing.
#pragma once

#include "tilescope/error.h"

#include <histedit.h>

// Only histedit.h's names: the readline-compatible ones would bind to the debugger's readline.
#define LIBEDIT_FUNCTIONS(X)                                                                       \
    X(el_init)                                                                                     \
    X(el_end)                                                                                      \
    X(el_gets)                                                                                     \
    X(el_set)                                                                                      \
    X(el_get)                                                                                      \
    X(el_source)                                                                                   \
    X(el_resize)                                                                                   \
    X(el_line)                                                                                     \
    X(el_insertstr)                                                                                \
    X(history_init)                                                                                \
    X(history_end)                                                                                 \
    X(history)

extern struct libedit {
#define LIBEDIT_MEMBER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    LIBEDIT_FUNCTIONS(LIBEDIT_MEMBER)
} libedit;

ts_error console_load_libedit(void);
