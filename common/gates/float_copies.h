// Registers that follow the program's own, for gates to read in their place.
#pragma once

#include "gates/float_origins.h"

// By register, for the whole module. Each is NULL where the program's own register will do.
typedef struct {
    const char **products; // The same value. Reading a product itself would keep it from fusing.
    const char **unmasked; // The same value, but 0 in place of a constant infinity.
} ts_float_copies;

typedef struct {
    ts_gating *gating;
    const ts_float_origins *origins;
    const ts_float_function *function; // The gating's current one.
    ts_temporaries temporaries;
    ts_float_copies copies;
    unsigned kinds; // Those that are to have gates.
} ts_float_gating;

// Names the copies that the function needs.
void ts_choose_float_copies(ts_float_gating *floats);
// Keeps them up with one statement.
void ts_update_float_copies(ts_float_gating *floats, size_t statement);
