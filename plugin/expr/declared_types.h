// The types of an optimised kernel's variables, as the host's debug information or the source has
// them.
#pragma once

#include "base/text.h"
#include "tilescope/type.h"

// What there is to go by.
typedef struct {
    const char *symbol, *signature;
    const char *source; // The text of the file that defines it. It may be empty.
    uint32_t line;      // One of the kernel's first.
    uint64_t stub;      // An address in the host's function that launches it, or 0.
} ts_kernel_source;

// As the code has it.
typedef struct {
    const char *symbol;
    uint64_t size;      // 0 for an `extern __shared__` array.
    const char *scalar; // Its type in PTX if it is one number there, or NULL.
    bool has_shadow;    // The host has a variable of the same name and type.
} ts_bare_variable;

// Where nothing tells, the type is `untyped`.
ts_error ts_declared_type(const ts_kernel_source *kernel, const ts_bare_variable *variable,
                          const ts_type **type);
// What PTX alone says: a float, an untyped integer, or only bytes. `scalar` may be NULL.
const ts_type *ts_type_in_ptx(const char *name, uint64_t size, const char *scalar);
