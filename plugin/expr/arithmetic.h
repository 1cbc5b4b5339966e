// One operation on one thread's numbers, with the result that a GPU gives.
#pragma once

#include "expr/tree.h"

// Returns NULL, or why there is no result.
const char *ts_calculate(const ts_node *node, uint64_t *left, uint64_t right);
uint64_t ts_convert(const ts_type *from, const ts_type *to, uint64_t bits);
