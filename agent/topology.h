// The nodes and edges of one graph, without those of its children.
#pragma once

#include "agent/driver.h"

#include <stdbool.h>

// Nodes are numbered in the order in which they were made. Edges are numbered from 1, and listed by
// the node that they lead to.
typedef struct {
    size_t count;
    cu_handle *handles;
    bool *has_dependents;
    size_t *first_edge, *sources, *next_edge;
    bool has_programmatic_edges;
    uint64_t shape; // A hash of the edges.
} agent_topology;

// It is to be freed even if this fails.
bool agent_read_topology(cu_handle graph, agent_topology *topology);
void agent_free_topology(agent_topology *topology);

// In both, a node comes after all that it depends on.
typedef enum {
    AGENT_AS_MADE,
    // From the last nodes back along the edges. An update pairs the nodes of two graphs that way.
    AGENT_AS_PAIRED,
} agent_order;

// The numbers of all nodes, for the caller to free.
size_t *agent_order_nodes(const agent_topology *topology, agent_order order);
