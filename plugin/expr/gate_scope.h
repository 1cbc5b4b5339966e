// What names mean at a place in PTX. They mean what they will at a stop there, or else nothing.
#pragma once

#include "expr/parser.h"
#include "expr/to_ptx.h"
#include "ptx/debug_scopes.h"

// A name fails with TS_ERROR_NOT_FOUND only if the debugger will not find it there either. The
// recipe of each leaf's location is its ts_ptx_home.
typedef struct {
    ts_scope names;
    const ts_gate_place *place;
    ts_debug_place debug; // Its `info` is NULL in optimised code.
    ts_debug_frame frame;
    ts_bound_value bound;
    bool is_early;          // The gate stands before the place that the user means.
    bool may_be_in_caller;  // The engine may choose a frame that is not in this function.
    bool is_outside_wanted; // The function of `--in` is not known to be among the frames.
} ts_gate_scope;

// The text decides the frame, as it does at a stop.
ts_error ts_open_gate_scope(const ts_gate_place *place, const ts_gate_expressions *expressions,
                            const char *text, ts_gate_scope *scope);
