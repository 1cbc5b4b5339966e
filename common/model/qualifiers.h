// What only a type's name tells: its memory space, and its number format.
#pragma once

#include "tilescope/type.h"

// Completes a type whose other members are set. What cannot be decoded becomes opaque.
void ts_interpret_name(ts_type *type);
// Without memory spaces, const or volatile.
const char *ts_bare_name(const ts_type *type);
// "@shared", or "" for TS_UNQUALIFIED.
const char *ts_qualifier(ts_space space);
