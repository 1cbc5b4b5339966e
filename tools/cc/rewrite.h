// Turns preprocessed CUDA into C++ for the emulator. It reads no file, and runs nothing.
#pragma once

#include "tools/cc/assembly.h"

typedef struct {
    const char *own_headers; // The folder of the emulator's headers, which nothing is refused in.
    bool is_relocatable;     // As with -rdc. Otherwise each file has its own device variables.
    ts_strings constructed;  // Those of `statics` whose constructors must be kept from running.
} ts_rewrite_options;

typedef struct {
    const char *text;
    ts_device_ranges ranges;
    ts_strings statics; // The names of device functions' static variables with no initialiser.
} ts_rewritten;

ts_error ts_rewrite(const char *source, const ts_rewrite_options *options, ts_rewritten *result);
