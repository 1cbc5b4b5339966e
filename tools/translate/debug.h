// The debug information of code with lines, and what that code does for a debugger's sake.
#pragma once

#include "tools/translate/x86.h"

// Call it before the registers get their slots. It may lengthen their lifetimes.
void debug_open_function(translation *module, translated_function *function);
// Call it once the registers and variables have their places. It may add to `frame_size`.
void debug_plan_function(translated_function *function, uint64_t *frame_size);

// These write into the function. They do nothing without lines.

// Just after rbp has been set.
void debug_begin_function(x86_writer *job);
void debug_end_prologue(x86_writer *job);
// Before anything else of a statement.
void debug_begin_statement(x86_writer *job);
// Where the next instruction begins for a debugger, which is at its line's safepoint if it has one.
void debug_mark_instruction(x86_writer *job);
void debug_before_instruction(x86_writer *job);
// Only where its guard holds.
void debug_after_instruction(x86_writer *job);
void debug_before_return(x86_writer *job);
// After the last return.
void debug_end_function(x86_writer *job);

// With -G, a .loc does not say where a header's code was inlined. This finds the user's line, or
// gives the position back.
x86_position debug_users_position(const x86_writer *job, size_t statement, x86_position position);
// A function whose code a statement is, and where it was inlined.
typedef struct debug_call {
    const char *symbol;
    x86_position place;
    const struct debug_call *caller; // NULL, as there is no place, for the function itself.
} debug_call;
// For each of the function's safepoints. What CUDA's headers inline counts as its caller.
const debug_call **debug_calls_of_safepoints(const x86_writer *job);
// The `element_size` and `extents` of its ts_translated_variable, as a list of five numbers.
const char *debug_shape_of(translation *module, const translated_place *variable);
typedef TS_LIST(translated_local) debug_locals;
// The variables that -G describes in a depot.
debug_locals debug_locals_in(translation *module, translated_place *depot);
// Adds the sections to the module's code.
void debug_write_sections(translation *module);
