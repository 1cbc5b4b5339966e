// Constants as C++ writes them. Each function returns NULL for a text that is none.
#pragma once

#include "expr/tree.h"

const ts_node *ts_number_literal(const char *text);
// With its quotes.
const ts_node *ts_character_literal(const char *text);
// `true`, `nullptr`, and the macros of the standard headers, which a debugger does not know.
const ts_node *ts_named_constant(const char *name);
