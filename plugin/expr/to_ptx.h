// Compiles a condition and a trace's columns into PTX, as a module loads. It needs no thread, and
// the debugger need not have seen the code.
#pragma once

#include "gates/gates.h"
#include "tilescope/type.h"

enum { TS_MOST_GATE_COLUMNS = 31 };
// In a record's mask of missing columns: the thread could not tell whether the condition holds.
#define TS_UNDECIDED_RECORD (1U << TS_MOST_GATE_COLUMNS)

typedef struct {
    const char *condition; // NULL for none.
    ts_strings columns;
    const char *function;      // Of `--in`, or NULL.
    const ts_type *value_type; // Of `$value`, or NULL.
    ts_gate_kind kind;
} ts_gate_expressions;

typedef struct {
    const ts_type *type;
    const char *missing; // Why a thread has no value in it.
} ts_column_layout;

// What the `layout` of a ts_gate_code points to.
typedef struct {
    ts_column_layout *items;
    size_t count;
    const char *undecided; // Why a record may be TS_UNDECIDED_RECORD, or NULL.
    const char *unit;      // The source file as it was named to the compiler. NULL without -G.
} ts_gate_layout;

// It fails only at Ctrl-C: what cannot be compiled is left out of the code. The layout is kept in
// `arena`, and the texts are in ts_scratch. The place's module must last until the entry returns.
ts_error ts_compile_for_gate(ts_arena *arena, const ts_gate_place *place,
                             const ts_gate_expressions *expressions, ts_gate_code *code);
// A record's value and its mask of missing columns, as ts_evaluate would have given the value.
ts_value ts_recorded_value(const ts_gate_layout *layout, size_t column, uint64_t bits,
                           uint32_t missing);
