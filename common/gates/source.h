// Finds the PTX of the very code that the driver would run for an image. Other PTX, such as that
// for an older architecture, could give other results.
#pragma once

#include "code/fatbin.h"
#include "gates/options.h"

enum { TS_LARGEST_GATED_PTX = 128 << 20 };

// All of it is in ts_scratch, or in the image.
typedef struct {
    const char *refusal; // Why it can never have gates, in a few words, or NULL.
    ts_strings kernels;  // As far as they could be read.
    cuda_section cubin;  // Empty if the driver would compile the PTX.
    ts_ptxas_options options;
    // One of these holds the PTX, unless the cubin does.
    const ts_image *packed;
    const char *text;
} ts_gate_source;

bool ts_is_cubin_with_ptx(cuda_section image);
// The image is that, a fatbin, a cubin or PTX. `options` are the program's own for the driver's
// compiler. This is quick, because it leaves a cubin's PTX packed.
ts_gate_source ts_find_gate_source(cuda_section image, uint32_t architecture, bool ignores_cubins,
                                   const char *options);
// Its PTX, or else the bare text that the cubin holds, which is quicker than rebuilding that.
cuda_section ts_peek_at_source(ts_gate_source *source);
// These two give false after setting the refusal.
bool ts_unpack_source(ts_gate_source *source);
bool ts_parse_source(ts_gate_source *source, ts_ptx_module *module);
