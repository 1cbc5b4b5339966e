// Runs each test inside an entry, as the plugin's code expects.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "base/entry.h"
#include "base/text.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TEST(name)                                                                                 \
    static void name##_body(void *unused);                                                         \
    static void name(void **state) {                                                               \
        assert_true(ts_enter(name##_body, (void *)state));                                         \
    }                                                                                              \
    static void name##_body(__attribute__((unused)) void *unused)
// NOLINTEND(bugprone-macro-parentheses)

#define assert_ok(call) assert_string_equal(ts_message(call) ?: "", "")
#define assert_refused(call, part) assert_contains(ts_message(call), part)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *text_ = (text) ?: "(null)";                                                    \
        if (!strstr(text_, part))                                                                  \
            fail_msg("\"%s\" is not in: %s", part, text_);                                         \
    } while (0)
