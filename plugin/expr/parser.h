// Turns an expression's text into a typed tree. Only the scope knows the program.
#pragma once

#include "expr/tree.h"

// What the names in an expression mean. A name may be qualified, as in `Tile<4>::rows`.
typedef struct ts_scope {
    ts_error (*is_local)(struct ts_scope *scope, const char *name, bool *answer);
    // These fail, saying why, when the name is no such thing.
    ts_error (*value)(struct ts_scope *scope, const char *name, const ts_node **node);
    ts_error (*type)(struct ts_scope *scope, const char *name, const ts_type **type);
} ts_scope;

ts_error ts_parse_expression(const char *text, ts_scope *scope, const ts_node **root);
