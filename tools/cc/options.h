// nvcc's command line.
#pragma once

#include "base/text.h"

typedef enum { TS_CUDA, TS_CXX, TS_C, TS_FOR_LINKER } ts_language;

typedef struct {
    const char *word; // A file, or a flag whose place among the files matters to the linker.
    ts_language language;
} ts_compiler_input;

typedef enum {
    TS_PROGRAM,
    TS_SHARED_LIBRARY,
    TS_ARCHIVE,
    TS_OBJECTS,
    TS_DEVICE_LINK,
    TS_PREPROCESSED,
    TS_HELP,
    TS_VERSION,
} ts_product;

typedef struct {
    TS_LIST(ts_compiler_input) inputs;
    ts_strings preprocessor_flags, dependency_flags;
    ts_strings host_flags, nvcc_flags; // For every step.
    const char *output, *compiler, *standard, *optimisation;
    ts_product product;
    unsigned architecture;                  // 90 for sm_90.
    bool is_for_one_architecture;           // As sm_90a is.
    bool wants_variables, wants_only_lines; // -G and -lineinfo
    bool finds_races, is_relocatable, is_verbose;
} ts_cc_options;

ts_error ts_read_cc_options(char **words, ts_cc_options *options);
