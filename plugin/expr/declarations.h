// Reads lists of parameters as C++ writes them, in a source file or in a demangled name.
#pragma once

#include "base/text.h"
#include "tilescope/type.h"

// The parameters of the last definition of a function that begins by this line. Empty for none.
ts_strings ts_defined_parameters(const char *source, uint32_t line, const char *function);
// The same for a signature such as "void k<4>(float*, int)".
ts_strings ts_signature_parameters(const char *signature);
// Cuts a parameter's declaration in two. The name is NULL if it has none that is plain to see.
const char *ts_declared_name(const char *declaration, const char **type);
// NULL unless the text needs no debug information: a number, one of CUDA's packs, or a pointer.
const ts_type *ts_spelled_type(const char *text);
