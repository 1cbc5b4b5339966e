// The variables that are in scope at a statement of a debug build's PTX, and where they live.
#pragma once

#include "ptx/debug_info.h"

// A function, or a call that was inlined into it.
typedef struct {
    ts_debug_node *function;
    ts_debug_node *scope; // The innermost block that holds the statement, or else the function.
} ts_debug_frame;

typedef TS_LIST(ts_debug_frame) ts_debug_frames;

// Just before an instruction.
typedef struct {
    ts_debug_info *info;
    struct ts_debug_body *body;
    size_t statement;
    ts_debug_frames frames; // Innermost first, in ts_scratch. Empty without debug information.
} ts_debug_place;

typedef struct {
    enum {
        TS_PTX_UNKNOWN_HOME, // Only a debugger can work it out.
        TS_PTX_NO_HOME,      // It is optimised out, or no home holds on every path.
        TS_PTX_IN_CONSTANT,  // `number` is its bytes.
        TS_PTX_IN_REGISTER,  // Perhaps a special one, which has no declaration.
        TS_PTX_IN_MEMORY,    // `number` bytes into a variable, a parameter or the local depot.
    } kind;
    const char *name;
    const ts_ptx_variable *declaration;
    uint64_t number;
} ts_ptx_home;

// At the first instruction from that statement on.
ts_debug_place ts_debug_place_at(ts_debug_info *info, const ts_ptx_function *function,
                                 size_t statement);
// A variable, or with `is_type` a type, of the frame's own. NULL for none.
ts_debug_node *ts_find_local(ts_debug_info *info, ts_debug_frame frame, const char *name,
                             bool is_type);
// Of a variable or an enumerator.
ts_ptx_home ts_debug_home(const ts_debug_place *place, ts_debug_node *variable);
