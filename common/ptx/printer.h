// Prints a module with changes. All else stays byte for byte as it was written.
#pragma once

#include "ptx/parser.h"

// Replaces the text from `begin` to `end`. They are equal for an insertion.
typedef struct {
    uint32_t begin, end;
    const char *text;
} ts_ptx_edit;

// In any order. Those at one offset are printed in the order in which they were added.
typedef TS_LIST(ts_ptx_edit) ts_ptx_edits;

const char *ts_print_ptx(const ts_ptx_module *module, const ts_ptx_edits *edits);
