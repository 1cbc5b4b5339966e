// All call stacks as one tree, with one node for each function and caller.
#pragma once

#include "engine/grid_state.h"

typedef struct {
    ts_frame place;
    uint64_t count;
} ts_stack_line;

typedef TS_LIST(struct ts_stack_node) ts_stack_nodes;

typedef struct ts_stack_node {
    const char *function;
    uint64_t count;
    uint64_t waiting;             // At a barrier in this function itself.
    TS_LIST(ts_stack_line) lines; // The most crowded first.
    bool is_inlined, has_focus;
    ts_stack_nodes children; // The most crowded first.
} ts_stack_node;

typedef struct {
    ts_stack_nodes roots;
    ts_stack_nodes callers; // With a pivot: its callers, and theirs as their children.
    const char *pivot;
    ts_headcount threads;
} ts_stacks;

// With a pivot, the roots are that function's outermost calls.
ts_error ts_build_stacks(const ts_grid_state *grid_state, const char *pivot, ts_stacks *stacks);
