// Tells apart the nodes of a graph that look alike. A marker is a fill node just before such a
// node, which writes a number of its own to a word behind the context's ring. Each marker comes
// after the node of the one before it. So while a marked node runs, the word holds its marker, or
// one of another graph.
//
// The markers are in the program's graph only while the driver instantiates it, or updates from it.
#pragma once

#include "agent/table.h"
#include "agent/topology.h"

// Those of one executable graph.
typedef struct {
    cu_handle context;
    size_t node_count;
    size_t *ranks; // Of the marked nodes, in the order AGENT_AS_PAIRED.
    uint32_t count;
    uint32_t first; // The number that the first one writes.
} agent_markers;

// Those that are in a graph now. Each is before the node at the same index.
typedef struct {
    cu_handle *markers, *nodes;
    uint32_t count;
} agent_placed_markers;

// The caller holds agent_tables for these two. No node can be taken out of a graph that has memory
// nodes, so it must have none.

// Marks as many of the wanted nodes, which are the table's keys, as lie along one path.
agent_markers agent_plan_markers(cu_handle graph, const agent_table *wanted);
agent_placed_markers agent_place_markers(cu_handle graph, const agent_markers *plan);

// Where the driver has blamed a marker, the culprit becomes its node.
void agent_remove_markers(agent_placed_markers *placed, cu_handle *culprits, size_t culprit_count);
