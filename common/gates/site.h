// A site is one gate in a module's PTX.
#pragma once

#include "ptx/parser.h"

typedef enum {
    TS_SITE_ENTRY, // At the start of a kernel. It traps and goes on.
    TS_SITE_LINE,  // At the start of a line. It traps, and then goes back to its own start.
    TS_SITE_LOOP,  // Before a backward branch. It traps when the timer has run out.
    TS_SITE_WRITE, // These three write a record for each thread that matches, trap, and go on.
    TS_SITE_READ,  // An instruction that does both has a site for each.
    TS_SITE_FLOAT,
} ts_site_kind;

// What a condition or a trace is compiled for.
typedef struct {
    const ts_ptx_module *module;
    const ts_ptx_function *function;
    size_t statement; // The code goes just before it.
    // For `$value`: a .b64 register with these many bytes in its low end, or NULL.
    const char *value;
    uint32_t value_size;
} ts_gate_place;

// PTX statements that fault on nothing, write no memory, and declare what else they need in a scope
// of their own. They may call `__tilescope_readable`, which prelude.h describes.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
typedef struct {
    const char *condition; // Sets the predicate %ts_match. NULL when there is none.
    bool is_exact;         // Else it is also true in some threads in which the user's is not.
    // For a trace: sets the .b64 registers %ts_value0 and on, and in the .b32 register %ts_missing
    // the bit of each that could not be read. NULL when that cannot be done here.
    const char *columns;
    uint32_t column_count;
    const void *layout; // The compiler's own note of what the columns are.
    bool reads_memory;  // It calls `__tilescope_readable`.
} ts_gate_code;

// The code that one slot has at one site.
typedef struct {
    uint32_t slot;
    bool has_condition, is_exact;
    bool is_trace; // It writes a record, and never traps.
    const void *layout;
} ts_site_code;

typedef struct {
    ts_site_kind kind;
    uint32_t function; // Among the gated module's.
    const char *file;  // NULL when the PTX has no lines.
    uint32_t line;
    TS_LIST(ts_site_code) code;
    const void *detail; // For accesses.h and floats.h, which read its records.
} ts_site;
