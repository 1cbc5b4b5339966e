// A demangled type, such as "a::B<int, C<4> >", as a tree.
#pragma once

#include "base/text.h"

typedef struct ts_template_name {
    const char *name; // "a::B", "float const*" or "-4".
    bool is_pointer;  // A star follows the name or its arguments.
    TS_LIST(struct ts_template_name) arguments;
} ts_template_name;

// False if its brackets do not match, or nest more than 64 deep.
bool ts_parse_template_name(const char *text, ts_template_name *tree);
// Whether it has that name, in whatever namespace.
bool ts_is_template(const ts_template_name *tree, const char *name);
// False unless it is a whole number, such as "12ul" or "(long)-3".
bool ts_template_number(const ts_template_name *tree, int64_t *number);
