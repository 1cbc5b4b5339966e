#include "agent/topology.h"

#include "agent/table.h"
#include "tilescope/agent.h"

#include <stdlib.h>
#include <string.h>

// The first version fails for a graph with programmatic edges.
static int get_edges(cu_handle graph, cu_handle *from, cu_handle *to, size_t *count,
                     agent_topology *its) {
    if (!driver.cuGraphGetEdges_v2)
        return driver.cuGraphGetEdges(graph, from, to, count);
    uint64_t *kinds = from ? agent_allocate(*count, sizeof *kinds) : NULL;
    int result = driver.cuGraphGetEdges_v2(graph, from, to, kinds, count);
    for (size_t edge = 0; kinds && !result && edge < *count; edge++)
        its->has_programmatic_edges |= kinds[edge] != 0;
    free(kinds);
    return result;
}

bool agent_read_topology(cu_handle graph, agent_topology *its) {
    size_t edges = 0;
    *its = (agent_topology){0};
    if (driver.cuGraphGetNodes(graph, NULL, &its->count) ||
        get_edges(graph, NULL, NULL, &edges, its))
        return false;
    its->handles = agent_allocate(its->count, sizeof *its->handles);
    its->has_dependents = agent_allocate(its->count, sizeof(bool));
    its->first_edge = agent_allocate(its->count, sizeof(size_t));
    its->sources = agent_allocate(edges + 1, sizeof(size_t));
    its->next_edge = agent_allocate(edges + 1, sizeof(size_t));
    cu_handle *from = agent_allocate(2 * edges, sizeof *from), *to = from + edges;
    bool is_read = !(its->count && driver.cuGraphGetNodes(graph, its->handles, &its->count)) &&
                   !(edges && get_edges(graph, from, to, &edges, its));
    agent_table places = {0};
    for (size_t index = 0; is_read && index < its->count; index++)
        agent_put(&places, its->handles[index], &its->handles[index]);
    for (size_t edge = edges; is_read && edge; edge--) {
        const cu_handle *source = agent_find(&places, from[edge - 1]);
        const cu_handle *target = agent_find(&places, to[edge - 1]);
        if (!(is_read = source && target))
            break;
        size_t ends[] = {source - its->handles, target - its->handles};
        its->has_dependents[ends[0]] = true;
        its->sources[edge] = ends[0];
        its->next_edge[edge] = its->first_edge[ends[1]];
        its->first_edge[ends[1]] = edge;
        uint64_t pair = (uint64_t)ends[0] << 32 | ends[1];
        its->shape += ts_agent_hash(TS_AGENT_EMPTY_HASH, &pair, sizeof pair);
    }
    free(places.pairs);
    free(from);
    return is_read;
}

void agent_free_topology(agent_topology *its) {
    free(its->handles);
    free(its->has_dependents);
    free(its->first_edge);
    free(its->sources);
    free(its->next_edge);
}

size_t *agent_order_nodes(const agent_topology *its, agent_order order) {
    size_t *ordered = agent_allocate(its->count, sizeof *ordered), count = 0;
    size_t *path = agent_allocate(its->count, sizeof *path);
    size_t *edges = agent_allocate(its->count, sizeof *edges); // The next to follow, by node.
    bool *is_seen = agent_allocate(its->count, sizeof *is_seen);
    memcpy(edges, its->first_edge, its->count * sizeof *edges);
    for (size_t start = 0; start < its->count; start++) {
        if (is_seen[start] || (order == AGENT_AS_PAIRED && its->has_dependents[start]))
            continue;
        path[0] = start;
        is_seen[start] = true;
        for (size_t length = 1; length;) {
            size_t node = path[length - 1], edge = edges[node];
            if (!edge) {
                ordered[count++] = node;
                length--;
                continue;
            }
            edges[node] = its->next_edge[edge];
            if (!is_seen[its->sources[edge]])
                path[length++] = its->sources[edge];
            is_seen[its->sources[edge]] = true;
        }
    }
    free(is_seen);
    free(edges);
    free(path);
    return ordered;
}
