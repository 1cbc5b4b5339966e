// What only a type's name tells: its memory space, and its number format.
#pragma once

#include "tilescope/type.h"

// Completes a type whose other members are set. What cannot be decoded becomes opaque.
void ts_interpret_name(ts_type *type);
