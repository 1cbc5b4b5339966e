#include "engine/stacks.h"

#include "model/names.h"

#include <stdlib.h>
#include <string.h>

static ts_stack_node *enter(ts_stack_nodes *siblings, const ts_thread_group *thread_group,
                            size_t level) {
    const ts_frame *frame = &thread_group->frames.items[level];
    ts_stack_node *node = NULL;
    TS_EACH (sibling, *siblings)
        node = ts_equal(sibling->function, frame->function) ? sibling : node;
    if (!node) {
        node = TS_PUSH(ts_scratch, *siblings);
        node->function = frame->function;
        node->is_inlined = level + 1 < thread_group->frames.count && frame[1].depth == frame->depth;
    }
    ts_stack_line *line = NULL;
    TS_EACH (known, node->lines)
        line = ts_same_line(&known->place, frame) ? known : line;
    if (!line) {
        line = TS_PUSH(ts_scratch, node->lines);
        line->place = *frame;
    }
    line->count += ts_mask_count(&thread_group->threads);
    node->count += ts_mask_count(&thread_group->threads);
    node->has_focus |= thread_group->has_focus;
    return node;
}

static void add_callees(ts_stack_nodes *roots, const ts_thread_group *thread_group, size_t level) {
    ts_stack_node *node = enter(roots, thread_group, level);
    while (level--)
        node = enter(&node->children, thread_group, level);
    node->waiting += thread_group->status == TS_BARRIER ? ts_mask_count(&thread_group->threads) : 0;
}

static int by_line_count(const void *first, const void *second) {
    const ts_stack_line *a = first, *b = second;
    return TS_ORDER(b->count, a->count) ?: TS_ORDER(a->place.pc, b->place.pc);
}

static int by_node_count(const void *first, const void *second) {
    const ts_stack_node *a = first, *b = second;
    return TS_ORDER(b->count, a->count) ?: strcmp(a->function ?: "", b->function ?: "");
}

static void sort_tree(ts_stack_nodes *nodes) {
    TS_SORT(*nodes, by_node_count);
    TS_EACH (node, *nodes) {
        TS_SORT(node->lines, by_line_count);
        sort_tree(&node->children);
    }
}

ts_error ts_build_stacks(const ts_grid_state *grid_state, const char *pivot, ts_stacks *stacks) {
    *stacks = (ts_stacks){.pivot = pivot, .threads = ts_count_selection(&grid_state->selection)};
    TS_EACH (thread_group, grid_state->thread_groups) {
        size_t top = thread_group->frames.count;
        while (pivot && top &&
               !ts_names_function(pivot, thread_group->frames.items[top - 1].function))
            top--;
        if (!top)
            continue;
        add_callees(&stacks->roots, thread_group, top - 1);
        for (ts_stack_nodes *callers = &stacks->callers; top < thread_group->frames.count; top++)
            callers = &enter(callers, thread_group, top)->children;
    }
    sort_tree(&stacks->roots);
    sort_tree(&stacks->callers);
    if (pivot && !stacks->roots.count)
        return ts_errorf(
            "None of the chosen threads is inside %s. Leave out --pivot to see where they are.",
            ts_excerpt(pivot));
    return NULL;
}
