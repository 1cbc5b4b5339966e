// Translates the PTX of a module into a shared library for x86-64.
#pragma once

#include "code/cubin.h"
#include "tools/cc/temporary_folder.h"

// Each is a fatbin, or PTX text. Several are linked.
typedef TS_LIST(cuda_section) ts_translation_inputs;

typedef struct {
    bool has_lines;      // A safepoint at each line, and debug information.
    bool is_for_races;   // The code follows the results of shuffles.
    const char *sources; // Unless it is NULL, the files in that folder are named from there.
    bool has_shuffles;   // The translator sets it.
} ts_translation_job;

ts_error ts_translate_to_assembly(ts_translation_inputs inputs, ts_translation_job *job,
                                  ts_text *assembly);
ts_error ts_translate(ts_temporary_folder *folder, ts_translation_inputs inputs,
                      ts_translation_job *job, const char *library);
// `tilescope translate [--lines] [--races] INPUT... LIBRARY`, or `--previews PROGRAM`
ts_error ts_run_translate(char **words, bool *has_failure);
