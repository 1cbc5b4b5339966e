// The parts of an expression that name objects: variables, members, elements and pointers.
#pragma once

#include "expr/tree.h"

const ts_type *ts_pointer_type(const ts_type *pointee, ts_space space);
const ts_type *ts_array_type(const ts_type *element, uint64_t length);
// NULL when the debugger fails to tell. Builders return no errors, so the failure is kept until
// whoever called them takes it.
const ts_type *ts_pointee(const ts_type *pointer);
ts_error ts_take_pointee_failure(void);

// NULL when the variable is of a kind that only the debugger can read.
const ts_node *ts_variable_node(const ts_type *type, const ts_leaf *leaf);
const ts_node *ts_path_node(const ts_type *type, const ts_leaf *leaf);
// NULL unless the name is `$value`, and that is bound.
const ts_node *ts_bound_node(const ts_bound_value *bound, const char *name);

// The value of a number or a pointer, or the address of an array's first element.
const ts_node *ts_scalar(const ts_node *node);
const ts_node *ts_address_of(const ts_node *object);
const ts_node *ts_dereference(const ts_node *pointer);
const ts_node *ts_member(const ts_node *object, const char *name);
// The debugger's `first@count`: an array that begins with that object.
const ts_node *ts_repeat(const ts_node *first, const ts_node *count);
