// What the parts of the rewriter share. The code that they write uses tilescope/launch.h.
#pragma once

#include "base/map.h"
#include "tools/cc/declarations.h"
#include "tools/cc/rewrite.h"

// The declarations of the kernels that have one name.
typedef struct {
    TS_LIST(ts_declaration) declarations;
    const ts_source_token *call; // A statement that calls the name, with no `<<<`.
    bool may_be_hidden;          // The name is used in some way that could declare another thing.
    bool has_signatures;
} ts_kernel_family;

typedef struct {
    const ts_rewrite_options *options;
    ts_rewritten *result;
    ts_unit unit;
    ts_map kernels;  // A name's ts_kernel_family.
    ts_map declared; // The qualified names of variables that were declared `extern`.
} ts_rewriter;

// "T, N, Rest..." for a template's parameters. It gives a name to each that has none.
const char *ts_template_arguments(ts_span parameters);
// The parameters without their defaults.
const char *ts_without_defaults(ts_spans parameters);

ts_error ts_rewrite_kernel(ts_rewriter *rewriter, const ts_declaration *kernel);
// NULL if no kernel has this name.
ts_kernel_family *ts_kernels_named(ts_rewriter *rewriter, const ts_source_token *name);
// Whether a launch of this name needs the compiler to choose a kernel or fill in arguments. If so,
// TS_SIGNATURE + name is declared, whose return type tells the choice.
bool ts_declare_signatures(ts_rewriter *rewriter, const ts_source_token *name);
#define TS_SIGNATURE "__ts_signature_"

ts_error ts_rewrite_variables(ts_rewriter *rewriter, const ts_declaration *declaration);
ts_error ts_rewrite_launches(ts_rewriter *rewriter);
