// Finds a module's translation in the program or in the cache, or has it made.
#pragma once

#include "tilescope/translated.h"
#include "tilescope/translation_key.h"

// Each call gives a copy with variables of its own. NULL after a sentence on stderr.
const ts_translated_module *tsrt_load_translation(const ts_translation_input *inputs, size_t count);
// Says on stderr how to build the code at that address with PTX.
void tsrt_explain_missing_ptx(const void *image);
