#include "agent/markers.h"

#include "agent/contexts.h"

#include <stdlib.h>

static uint32_t latest_marker;

// NULL if the graph cannot take markers. A programmatic edge lets a node begin before its
// dependency is over.
static size_t *paired_order(cu_handle graph, agent_topology *its) {
    bool is_fit = agent_read_topology(graph, its) && !its->has_programmatic_edges;
    return is_fit ? agent_order_nodes(its, AGENT_AS_PAIRED) : NULL;
}

agent_markers agent_plan_markers(cu_handle graph, const agent_table *wanted) {
    agent_topology its;
    size_t *order = paired_order(graph, &its);
    agent_markers plan = {agent_current_context(), its.count, .first = latest_marker + 1};
    // How many marked nodes are over once this node is.
    uint32_t *passed = agent_allocate(its.count, sizeof *passed);
    for (size_t rank = 0; order && rank < its.count; rank++) {
        size_t node = order[rank];
        for (size_t edge = its.first_edge[node]; edge; edge = its.next_edge[edge])
            if (passed[its.sources[edge]] > passed[node])
                passed[node] = passed[its.sources[edge]];
        if (passed[node] < plan.count || !agent_find(wanted, its.handles[node]))
            continue;
        plan.ranks = agent_grow(plan.ranks, plan.count, sizeof *plan.ranks);
        plan.ranks[plan.count++] = rank;
        passed[node] = plan.count;
    }
    // One marker alone would tell nothing.
    if (plan.count < 2 || plan.count > UINT32_MAX - plan.first || !agent_context_at(plan.context))
        plan.count = 0;
    latest_marker += plan.count;
    free(passed);
    free(order);
    agent_free_topology(&its);
    return plan;
}

static cu_handle add_marker(cu_handle graph, const agent_topology *its, size_t node,
                            const cu_fill_node *fill, cu_handle context) {
    cu_handle *before = NULL, marker = 0;
    size_t count = 0;
    for (size_t edge = its->first_edge[node]; edge; edge = its->next_edge[edge]) {
        before = agent_grow(before, count, sizeof *before);
        before[count++] = its->handles[its->sources[edge]];
    }
    bool is_added = !driver.cuGraphAddMemsetNode(&marker, graph, before, count, fill, context);
    free(before);
    if (is_added && !driver.cuGraphAddDependencies(graph, &marker, &its->handles[node], 1))
        return marker;
    if (is_added)
        driver.cuGraphDestroyNode(marker);
    return 0;
}

agent_placed_markers agent_place_markers(cu_handle graph, const agent_markers *plan) {
    agent_placed_markers placed = {0};
    agent_context *context = plan->count ? agent_known_context(plan->context) : NULL;
    if (!context || context->has_failed || !agent_ring_of(context))
        return placed;
    AGENT_VISIT(context->handle);
    agent_topology its;
    size_t *order = paired_order(graph, &its);
    uint64_t word = context->ring_address + TS_AGENT_MARKER_OFFSET;
    placed.markers = agent_allocate(plan->count, sizeof(cu_handle));
    placed.nodes = agent_allocate(plan->count, sizeof(cu_handle));
    for (; order && its.count == plan->node_count && placed.count < plan->count; placed.count++) {
        size_t node = order[plan->ranks[placed.count]];
        cu_fill_node fill = {word, 0, plan->first + placed.count, sizeof(uint32_t), 1, 1};
        placed.nodes[placed.count] = its.handles[node];
        if (!(placed.markers[placed.count] = add_marker(graph, &its, node, &fill, plan->context)))
            break;
    }
    free(order);
    agent_free_topology(&its);
    return placed;
}

void agent_remove_markers(agent_placed_markers *placed, cu_handle *culprits, size_t culprit_count) {
    for (uint32_t index = placed->count; index--;) {
        for (size_t each = 0; each < culprit_count; each++)
            if (culprits[each] == placed->markers[index])
                culprits[each] = placed->nodes[index];
        driver.cuGraphDestroyNode(placed->markers[index]);
    }
    free(placed->markers);
    free(placed->nodes);
}
