// Symbols from cubins alone, with no debugger: functions, lines and chains of inlined calls.
#pragma once

#include "tilescope/symbols.h"

// It reads the cubins that ts_symbols lists, so a debugger's symbols can pass a question on to it.
// It cannot demangle, so by itself it takes and gives the functions' mangled names.
extern const ts_symbols_ops ts_cubin_symbols;

// Makes these loaded cubins the session's program, and the only source of symbols.
void ts_use_cubins(ts_paths paths);

// Whether the address is in a cubin that was built without -G.
ts_error ts_is_optimised_code(uint64_t pc, bool *is_optimised);
// A symbol as the source names it, as far as ts_symbols can demangle. NULL stays NULL.
ts_error ts_source_name(const char *symbol, const char **name);
