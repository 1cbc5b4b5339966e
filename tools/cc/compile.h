// One source file's way to an object file.
#pragma once

#include "tools/cc/options.h"
#include "tools/cc/temporary_folder.h"

typedef struct {
    ts_cc_options options;
    ts_temporary_folder temporary_folder;
    const char *compiler;
    const char *headers, *runtime; // The emulator's own.
    bool is_clang;
} ts_build;

// Assembly that defines the symbol by which the runtime knows of --races.
#define TS_RACES_WANTED                                                                            \
    "\t.section .rodata\n\t.weak tilescope_races_wanted\n"                                         \
    "\t.type tilescope_races_wanted, @object\n\t.size tilescope_races_wanted, 1\n"                 \
    "tilescope_races_wanted:\n\t.byte 1\n"

// Writes to the standard output if `output` is NULL.
ts_error ts_preprocess(ts_build *build, const ts_compiler_input *source, const char *output);
// `target` is what a dependency file says depends on the source.
ts_error ts_compile(ts_build *build, const ts_compiler_input *source, const char *object,
                    const char *target);
ts_error ts_assemble(ts_build *build, const char *assembly, const char *object);
// The path with this in place of its suffix.
const char *ts_with_suffix(const char *path, const char *suffix);
