// The steps of a build, each of which runs nvcc.
#pragma once

#include "tools/cc/options.h"
#include "tools/cc/temporary_folder.h"

typedef struct {
    ts_cc_options options;
    ts_temporary_folder temporary_folder;
    const char *nvcc;
    const char *runtime; // The emulator's own: an archive, or for a library, a shared one.
} ts_build;

// Writes to the standard output if `output` is NULL.
ts_error ts_preprocess(ts_build *build, const ts_compiler_input *source, const char *output);
// `target` is what a dependency file says depends on the source.
ts_error ts_compile(ts_build *build, const ts_compiler_input *source, const char *object,
                    const char *target);
// The inputs must all be compiled. Without relocatable code among them, it can be quicker.
ts_error ts_link(ts_build *build, const char *output, bool may_be_relocatable);
// The path with this in place of its suffix.
const char *ts_with_suffix(const char *path, const char *suffix);
