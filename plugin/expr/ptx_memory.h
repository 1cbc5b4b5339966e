// Reads of registers and memory in PTX. None can fault.
#pragma once

#include "expr/ptx_code.h"
#include "gates/site.h"
#include "ptx/debug_scopes.h"
#include "tilescope/type.h"

// A place in a variable of the program's.
typedef struct {
    const ts_ptx_home *home;
    uint64_t size;      // Of the variable, or 0 for an array of unknown length.
    uint64_t offset;    // From its start.
    ts_ptx_value moved; // A further offset, unless its bits are NULL.
} ts_ptx_part;

// The bits that lie above a variable of this size mean nothing.
const char *ts_ptx_read_register(ts_ptx_code *code, const ts_ptx_home *home, uint64_t size);
// As the debugger gives it.
const char *ts_ptx_address_of(ts_ptx_code *code, const ts_ptx_home *home);
// These two give the bytes with no sign extended.
ts_ptx_value ts_ptx_read_part(ts_ptx_code *code, const ts_gate_place *place, ts_ptx_part part,
                              const ts_type *type);
ts_ptx_value ts_ptx_read_through(ts_ptx_code *code, const ts_gate_place *place, ts_space space,
                                 ts_ptx_value address, const ts_type *type);
