// What the agent shows the debugger at a load: a fatbin, a cubin or PTX.
#include "fuzz.h"

#include "gates/comparison.h"
#include "gates/source.h"

void fuzz_image(fuzz_input input) {
    ts_gate_source source =
        ts_find_gate_source((cuda_section){input.bytes, input.size}, 90, false, "");
    ts_ptx_module module;
    if (source.refusal || !ts_parse_source(&source, &module)) {
        fuzz_is_refusal(ts_error_of(source.refusal));
        REQUIRE(source.refusal);
        return;
    }
    ts_compare_builds(source.cubin, source.cubin);
}
