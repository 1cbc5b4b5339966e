// Turns GPU core dumps, compressed or not, into reports. Each is read in a process of its own.
#pragma once

#include "base/text.h"

typedef struct {
    uint32_t jobs, seconds; // At once; for each dump.
    ts_strings folders;     // To look for source in.
    bool with_tables;       // Of variables. They take a cuda-gdb, and are left out without one.
} ts_dump_options;

// Hears of each dump as it ends. Without an error, `report` is an open file that holds its JSON.
typedef void ts_dump_listener(void *context, const char *dump, ts_error error, int report);

// Shows progress if standard error is a terminal. A signal that ends this process ends them first.
void ts_read_dumps(const ts_strings *dumps, const ts_dump_options *options,
                   ts_dump_listener *listener, void *context);
