// One operation on one thread's numbers. Each returns NULL, or why there is no result.
#pragma once

#include "expr/tree.h"

const char *ts_calculate(const ts_node *node, uint64_t *left, uint64_t right);
const char *ts_convert(const ts_type *from, const ts_type *to, uint64_t *bits);
