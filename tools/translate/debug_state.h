// What the files debug_*.c know of a unit and of a function.
#pragma once

#include "ptx/debug_info.h"
#include "tools/translate/debug.h"
#include "tools/translate/debug_writer.h"

typedef struct debug_unit {
    translation *module;
    translated_unit *unit;
    ts_debug_info *info;               // NULL without -G.
    ts_map functions;                  // By node.
    ts_map places;                     // Of the variables outside any frame, by name.
    ts_map shapes;                     // Their nodes, by name.
    ts_map locals;                     // Lists of nodes, by the name of their depot.
    ts_map labelled, strings, origins; // For debug_inlining.c.
    bool has_labelled;
    struct debug_floats *floats;
} debug_unit;

// Statements, from `first` to just before `past`.
typedef struct {
    size_t first, past;
    bool is_doubtful; // Whether a variable has a value there depends on the path taken.
} debug_run;

typedef struct debug_function {
    debug_unit *unit;
    translated_function *code;
    const ts_ptx_function *ptx;
    ts_debug_node *node; // NULL if nvcc does not describe it.
    uint64_t *frame_size;
    size_t marked;    // One more than the last instruction that has its label.
    ts_map labels;    // Their statements, by name.
    ts_map variables; // By node.
    ts_text prologue;
    ts_text *copies, *reloads; // By statement.
    int64_t kept_operands;     // For debug_floats.c: the first of their slots.
    size_t most_kept;
} debug_function;

// debug_labels.c

// The label of the first instruction from this statement on, or of the function's end.
const char *debug_label_at(const debug_function *function, size_t statement);
// SIZE_MAX for any address but that of one of the function's labels.
size_t debug_statement_at(debug_function *function, uint64_t address);
// Gives its offset from rbp.
int64_t debug_reserve(const debug_function *function, size_t size);
// The assembler's number for one of the unit's files, or 0.
int64_t debug_file_number(const debug_unit *unit, uint64_t number);
// Adds the range and the frame to a function's entry.
void debug_add_code(dwarf_writer *writer, const debug_function *function);

// debug_slots.c

// What nvcc's DWARF says of a variable at some point.
typedef struct {
    enum { DEBUG_UNKNOWN, DEBUG_REGISTER, DEBUG_MEMORY, DEBUG_BEHIND, DEBUG_NUMBER } kind;
    const char *name; // The register, the memory's symbol, or the register that points to it.
    int64_t number;   // An offset, or the value.
} debug_home;

typedef struct {
    int64_t slot;    // From rbp.
    int64_t pointer; // For doubtful runs, a slot that points to that one once it has a value. Or 0.
    bool is_behind;  // The slot holds its address, less `addend`.
    int64_t addend;
    TS_LIST(debug_run) runs; // Where it has a value.
} debug_variable;

debug_home debug_read_home(const ts_debug_info *info, cuda_reader code);
void debug_place_variables(debug_function *function);
// NULL for a variable that is outside the frame.
const debug_variable *debug_variable_of(debug_function *function, const ts_debug_node *node);

// debug_calls.c

// Whether a debugger can call it, and read its result.
bool debug_is_callable(const debug_function *function);

// debug_floats.c

void debug_plan_float_tests(debug_function *function);
void debug_keep_float_operands(x86_writer *job);
void debug_test_floats(x86_writer *job);

// debug_entries.c and debug_inlining.c

// From the DWARF that -G puts into the PTX.
void debug_write_entries(dwarf_writer *writer, debug_unit *unit);
// With -lineinfo, the call that each statement was inlined by.
const debug_call **debug_inlined_calls(debug_unit *unit, const ts_ptx_function *function);
// From the .loc directives alone, which is all that -lineinfo gives.
void debug_write_inlining(dwarf_writer *writer, const debug_function *function);
