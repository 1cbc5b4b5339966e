// Errors are returned values.
#pragma once

// NULL on success, else a sentence for the user that lasts until the current entry returns.
typedef const char *ts_error;

ts_error ts_errorf(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Returned after Ctrl-C. Compare by address.
extern const char ts_interrupted[];

#define TS_TRY(call)                                                                               \
    do {                                                                                           \
        ts_error error_ = (call);                                                                  \
        if (error_)                                                                                \
            return error_;                                                                         \
    } while (0)
