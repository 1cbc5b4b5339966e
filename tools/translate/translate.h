// Translates the PTX of a module into a shared library for x86-64.
#pragma once

#include "code/cubin.h"
#include "tools/cc/temporary_folder.h"

// Each is a fatbin, or PTX text. Several are linked.
typedef TS_LIST(cuda_section) ts_translation_inputs;

// `has_lines` gives a safepoint at each line, and debug information.
ts_error ts_translate_to_assembly(ts_translation_inputs inputs, bool has_lines, ts_text *assembly);
// Unless `sources` is NULL, the files in that folder are named from there.
ts_error ts_translate(ts_temporary_folder *folder, ts_translation_inputs inputs, bool has_lines,
                      const char *sources, const char *library);
// `tilescope translate [--lines] INPUT... LIBRARY`
ts_error ts_run_translate(char **words, bool *has_failure);
