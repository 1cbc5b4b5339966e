// The translator, as far as its assembly.
#include "fuzz.h"

#include "tools/translate/translate.h"

#include <string.h>

void fuzz_translator(fuzz_input input) {
    ts_translation_inputs inputs = {&(cuda_section){input.bytes, input.size}, 1};
    for (int has_lines = 0; has_lines < 2; has_lines++) {
        ts_text assembly;
        if (!ts_translate_to_assembly(inputs, &(ts_translation_job){has_lines, true}, &assembly))
            REQUIRE(strstr(ts_string(&assembly), "tilescope_module:"));
    }
}
