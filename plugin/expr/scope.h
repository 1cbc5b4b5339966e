// The names of one frame of one stack class. The debugger says what each is and where it lives.
#pragma once

#include "expr/stack_classes.h"
#include "expr/tree.h"

typedef struct {
    const ts_node *root;
    TS_LIST(struct ts_binding *) variables; // Those that the target reads.
} ts_compiled;

ts_error ts_compile_at(const char *text, ts_stack_class *stack_class, uint32_t level,
                       const ts_bound_value *bound, ts_compiled *program);
// Needs no thread, nor an open target. Each leaf has its variable's homes. The tree cannot be run.
ts_error ts_compile_at_address(const char *text, uint64_t pc, const ts_node **root);
// Compares each variable with the debugger's reading, once for its stack class. From then on the
// debugger reads one that differs, and a program that `is_outdated` by that must be compiled again.
ts_error ts_confirm_variables(const ts_compiled *program, const ts_tile *tile,
                              const ts_mask *threads, bool *is_outdated);
