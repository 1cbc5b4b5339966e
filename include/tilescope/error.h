// Errors are returned values. Code tests an error's kind, and only people read its message.
#pragma once

#include <stdbool.h>

typedef enum {
    TS_ERROR_OTHER,
    TS_ERROR_INTERRUPTED, // Ctrl-C.
    TS_ERROR_NOT_FOUND,   // No such symbol, line, file or code.
    TS_ERROR_OPTIMISED_OUT,
    TS_ERROR_UNREADABLE, // Memory or registers.
    TS_ERROR_NO_GPU_YET,
    TS_ERROR_UNSUPPORTED, // This debugger or target cannot do that.
} ts_error_kind;

typedef struct {
    ts_error_kind kind;
    const char *message; // A sentence for the user.
} ts_error_info;

// NULL on success. It lasts until the current entry returns.
typedef const ts_error_info *ts_error;

ts_error ts_fail(ts_error_kind kind, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
// Of the kind TS_ERROR_OTHER.
ts_error ts_errorf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
// clang-tidy's analyser ignores returns_nonnull, and would follow a failure as if it were a
// success.
#ifdef __clang_analyzer__
static inline ts_error ts_not_null(ts_error error) {
    if (!error)
        __builtin_unreachable();
    return error;
}
#define ts_fail(...) ts_not_null(ts_fail(__VA_ARGS__))
#define ts_errorf(...) ts_not_null(ts_errorf(__VA_ARGS__))
#endif

// An error of no particular kind, or NULL for no message.
ts_error ts_error_of(const char *message);
// The same kind with words before its message. NULL and an interruption stay as they are.
ts_error ts_explain(ts_error cause, const char *format, ...) __attribute__((format(printf, 2, 3)));

extern const ts_error_info ts_interruption;
#define ts_interrupted (&ts_interruption)

static inline bool ts_has_kind(ts_error error, ts_error_kind kind) {
    return error && error->kind == kind;
}

static inline const char *ts_message(ts_error error) {
    return error ? error->message : 0;
}

// For a caller to whom one kind of error is an answer.
static inline ts_error ts_except(ts_error error, ts_error_kind kind) {
    return ts_has_kind(error, kind) ? 0 : error;
}

#define TS_TRY(call)                                                                               \
    do {                                                                                           \
        ts_error error_ = (call);                                                                  \
        if (error_)                                                                                \
            return error_;                                                                         \
    } while (0)
