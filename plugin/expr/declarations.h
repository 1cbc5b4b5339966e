// Reads declarations as C++ writes them, in a source file or in a demangled name.
#pragma once

#include "base/text.h"
#include "tilescope/type.h"

typedef struct {
    ts_strings parameters, template_parameters;
    const char *body; // NULL when there is no definition.
} ts_definition;

// The last definition of a function that begins by this line.
ts_definition ts_find_definition(const char *source, uint32_t line, const char *function);
// The parameters and the template arguments of a signature such as "void k<4>(float*, int)".
ts_strings ts_signature_parameters(const char *signature);
ts_strings ts_signature_arguments(const char *signature);

typedef struct {
    const char *type; // Without the extents. NULL unless all declarations of the name agree.
    ts_strings extents;
} ts_declaration;

// Of a __shared__, __device__, __constant__ or __managed__ variable.
ts_declaration ts_device_declaration(const char *source, const char *name);
// The expression of a macro or a constant that has one definition, or NULL.
const char *ts_constant_in(const char *source, const char *name);
// Whether the text may give that name to a type.
bool ts_defines_type(const char *source, const char *name);

// Cuts a parameter's declaration in two. The name is NULL if it has none that is plain to see.
const char *ts_declared_name(const char *declaration, const char **type);
// NULL unless the text needs no debug information: a number, one of CUDA's packs, or a pointer.
const ts_type *ts_spelled_type(const char *text);
// Whether a local variable of that name is in scope on this line of a function, as far as its plain
// declarations show. Its parameters count if `with_parameters`.
bool ts_has_local(const char *source, uint32_t line, const char *function, const char *name,
                  bool with_parameters);
