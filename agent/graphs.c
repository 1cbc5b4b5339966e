// Learns which kernels an executable graph launches, and in what order, and follows its changes.
#include "agent/debugger.h"
#include "agent/hooks.h"
#include "agent/launches.h"
#include "agent/table.h"

#include <stdlib.h>

enum { DEEPEST_CHILD = 256 };

typedef struct {
    cu_handle handle;
    cu_handle top; // The node of the outermost graph that holds it, which may be itself.
    bool is_disabled;
    agent_grid grid;
    void **parameters, **extra; // Only while the graph is being read.
} kernel_node;

typedef struct {
    kernel_node *nodes; // In topological order.
    size_t count;
    bool has_copies, has_unknown_kernels;
    uint64_t shape; // A hash of the edges, by the order in which the nodes were made.
    bool has_stale_handles;
    agent_table places; // The nodes by their handles, once one has been changed.
} graph;

// Edges by the node that they lead to.
typedef struct {
    size_t count;
    cu_handle *handles;
    size_t *first_edge, *sources, *next_edge; // Edges are numbered from 1.
} topology;

static agent_table graphs;

// The first version fails for a graph with programmatic edges.
static int get_edges(cu_handle handle, cu_handle *from, cu_handle *to, size_t *count) {
    if (!driver.cuGraphGetEdges_v2)
        return driver.cuGraphGetEdges(handle, from, to, count);
    uint64_t *kinds = from ? agent_allocate(*count, sizeof *kinds) : NULL;
    int result = driver.cuGraphGetEdges_v2(handle, from, to, kinds, count);
    free(kinds);
    return result;
}

static bool read_topology(cu_handle handle, topology *its, uint64_t *shape) {
    size_t edges = 0;
    if (driver.cuGraphGetNodes(handle, NULL, &its->count) || get_edges(handle, NULL, NULL, &edges))
        return false;
    its->handles = agent_allocate(its->count, sizeof *its->handles);
    its->first_edge = agent_allocate(its->count, sizeof(size_t));
    its->sources = agent_allocate(edges + 1, sizeof(size_t));
    its->next_edge = agent_allocate(edges + 1, sizeof(size_t));
    cu_handle *from = agent_allocate(2 * edges, sizeof *from), *to = from + edges;
    bool is_read = !(its->count && driver.cuGraphGetNodes(handle, its->handles, &its->count)) &&
                   !(edges && get_edges(handle, from, to, &edges));
    agent_table places = {0};
    for (size_t index = 0; is_read && index < its->count; index++)
        agent_put(&places, its->handles[index], &its->handles[index]);
    for (size_t edge = edges; is_read && edge; edge--) {
        const cu_handle *source = agent_find(&places, from[edge - 1]);
        const cu_handle *target = agent_find(&places, to[edge - 1]);
        if (!(is_read = source && target))
            break;
        size_t ends[] = {source - its->handles, target - its->handles};
        its->sources[edge] = ends[0];
        its->next_edge[edge] = its->first_edge[ends[1]];
        its->first_edge[ends[1]] = edge;
        *shape += ts_agent_hash(TS_AGENT_EMPTY_HASH, ends, sizeof ends);
    }
    free(places.pairs);
    free(from);
    return is_read;
}

static kernel_node node_from(const cu_kernel_node *given, bool has_kernel) {
    cu_handle kernel = has_kernel ? given->kernel : 0;
    bool is_by_kernel = !given->function && kernel;
    agent_function *function = agent_function_at(is_by_kernel ? kernel : given->function);
    cu_handle context = is_by_kernel ? given->context : 0;
    if (agent_is_gated(function) && !function->module->is_library)
        context = function->module->context;
    return (kernel_node){.grid = {function, context, given->grid, given->tile},
                         .parameters = given->parameters,
                         .extra = given->extra};
}

static void read_graph(cu_handle handle, cu_handle top, int depth, graph *into);

static void read_node(cu_handle handle, cu_handle top, int depth, graph *into) {
    int type = CU_CONDITIONAL_NODE;
    cu_kernel_node given = {0};
    cu_handle child;
    driver.cuGraphNodeGetType(handle, &type);
    if (type == CU_KERNEL_NODE && !driver.cuGraphKernelNodeGetParams_v2(handle, &given)) {
        kernel_node node = node_from(&given, true);
        node.handle = handle;
        node.top = top;
        into->nodes = agent_grow(into->nodes, into->count, sizeof node);
        into->nodes[into->count++] = node;
    } else if (type == CU_GRAPH_NODE && depth < DEEPEST_CHILD &&
               !driver.cuGraphChildGraphNodeGetGraph(handle, &child)) {
        read_graph(child, top, depth + 1, into);
    } else if (type == CU_COPY_NODE || type == CU_FILL_NODE || type == CU_OPERATIONS_NODE) {
        into->has_copies = true;
    } else if (type == CU_KERNEL_NODE || type == CU_GRAPH_NODE || type >= CU_CONDITIONAL_NODE) {
        into->has_unknown_kernels = true;
    }
}

// Nodes come in the order in which they were made, but each after all that it depends on.
static void read_graph(cu_handle handle, cu_handle top, int depth, graph *into) {
    topology its = {0};
    bool is_read = read_topology(handle, &its, &into->shape);
    into->has_unknown_kernels |= !is_read;
    size_t *path = agent_allocate(its.count, sizeof *path);
    bool *is_seen = agent_allocate(its.count, sizeof *is_seen);
    for (size_t start = 0; is_read && start < its.count; start++) {
        size_t length = !is_seen[start];
        path[0] = start;
        is_seen[start] = true;
        while (length) {
            size_t node = path[length - 1], edge = its.first_edge[node];
            if (!edge) {
                read_node(its.handles[node], top ?: its.handles[node], depth, into);
                length--;
                continue;
            }
            its.first_edge[node] = its.next_edge[edge];
            if (!is_seen[its.sources[edge]])
                path[length++] = its.sources[edge];
            is_seen[its.sources[edge]] = true;
        }
    }
    free(is_seen);
    free(path);
    free(its.handles);
    free(its.first_edge);
    free(its.sources);
    free(its.next_edge);
}

static void hash_parameters(kernel_node *node) {
    agent_grid *grid = &node->grid;
    grid->parameter_count =
        agent_hash_parameters(grid->function, node->parameters, node->extra, &grid->parameters);
}

// Parameters tell the nodes of one kernel apart.
static void hash_all_parameters(graph *its) {
    agent_table seen = {0};
    agent_function **repeated = agent_allocate(2 * its->count, sizeof(agent_function *));
    size_t count = 0;
    for (size_t index = 0; index < its->count; index++) {
        agent_function *function = its->nodes[index].grid.function;
        agent_function *earlier = agent_put(&seen, (uintptr_t)function->kernel, function);
        if (earlier) {
            repeated[count++] = earlier;
            repeated[count++] = function;
        }
    }
    agent_learn_parameters(repeated, count);
    for (size_t index = 0; index < its->count; index++)
        hash_parameters(&its->nodes[index]);
    free((void *)repeated);
    free(seen.pairs);
}

static graph *learn(cu_handle source) {
    graph *its = agent_allocate(1, sizeof *its);
    read_graph(source, 0, 0, its);
    hash_all_parameters(its);
    return its;
}

static void discard(graph *its) {
    if (its) {
        free(its->nodes);
        free(its->places.pairs);
    }
    free(its);
}

static int note_instance(int result, const cu_handle *handle, cu_handle source, uint64_t flags) {
    AGENT_WORK;
    if (result || !is_at_work || !agent_has_driver())
        return result;
    AGENT_HOLD(&agent_tables);
    graph *its = learn(source);
    for (size_t index = 0; flags & CU_FOR_DEVICE_LAUNCH && index < its->count; index++)
        if (its->nodes[index].grid.function->kernel)
            its->nodes[index].grid.function->kernel->has_lost_count = true;
    discard(agent_put(&graphs, *handle, its));
    return result;
}

AGENT_HOOK_PAIR(cuGraphInstantiate, _v2,
                (cu_handle * handle, cu_handle source, cu_handle *culprit, char *log, size_t size),
                (handle, source, culprit, log, size)) {
    return note_instance(real(handle, source, culprit, log, size), handle, source, 0);
}

AGENT_HOOK(cuGraphInstantiateWithFlags, cu_handle *handle, cu_handle source, uint64_t flags) {
    int result = AGENT_REAL(cuGraphInstantiateWithFlags)(handle, source, flags);
    return note_instance(result, handle, source, flags);
}

// Its parameters begin with the flags.
AGENT_HOOK_PAIR(cuGraphInstantiateWithParams, _ptsz,
                (cu_handle * handle, cu_handle source, uint64_t *flags), (handle, source, flags)) {
    int result = real(handle, source, flags);
    return note_instance(result, handle, source, result ? 0 : *flags);
}

// A change, which the driver has accepted, to one executable graph.
typedef struct {
    enum { UPDATE, SET_KERNEL, SET_CHILD, SET_ENABLED } kind;
    cu_handle node, source;
    const cu_kernel_node *kernel;
    bool is_second_version, is_enabled;
} change;

// An update keeps the nodes' handles, and whether they are enabled.
static void replace_nodes(graph *its, size_t first, size_t count, const graph *fresh) {
    its->has_copies |= fresh->has_copies;
    its->has_unknown_kernels |= fresh->has_unknown_kernels || fresh->count != count;
    for (size_t index = 0; fresh->count == count && index < count; index++) {
        its->nodes[first + index].grid = fresh->nodes[index].grid;
        its->has_unknown_kernels |= its->has_stale_handles && its->nodes[first + index].is_disabled;
    }
}

static void replace_graph(graph *its, const change *made) {
    size_t first = 0, count = 0;
    for (size_t index = its->count; index--;)
        if (made->kind == UPDATE || its->nodes[index].top == made->node) {
            first = index;
            count++;
        }
    graph *fresh = learn(made->source);
    // Nodes that were made in another order cannot be paired with the old ones.
    its->has_stale_handles |= made->kind == UPDATE && fresh->shape != its->shape;
    replace_nodes(its, first, count, fresh);
    discard(fresh);
}

static kernel_node *node_in(graph *its, cu_handle handle) {
    if (!its->places.room)
        for (size_t index = 0; index < its->count; index++)
            agent_put(&its->places, its->nodes[index].handle, &its->nodes[index]);
    return agent_find(&its->places, handle);
}

static int note_change(int result, cu_handle handle, change made) {
    AGENT_WORK;
    if (result || !is_at_work || !agent_has_driver())
        return result;
    AGENT_HOLD(&agent_tables);
    graph *its = agent_find(&graphs, handle);
    if (!its)
        return result;
    its->has_unknown_kernels |= its->has_stale_handles && made.kind != UPDATE;
    kernel_node *node = node_in(its, made.node);
    if (made.kind == UPDATE || made.kind == SET_CHILD) {
        replace_graph(its, &made);
    } else if (node && made.kind == SET_ENABLED) {
        node->is_disabled = !made.is_enabled;
    } else if (node) {
        kernel_node fresh = node_from(made.kernel, made.is_second_version);
        hash_parameters(&fresh);
        node->grid = fresh.grid;
    } else {
        its->has_unknown_kernels |= made.kind == SET_KERNEL;
    }
    return result;
}

AGENT_HOOK(cuGraphExecUpdate, cu_handle handle, cu_handle source, cu_handle *culprit, int *why) {
    int result = AGENT_REAL(cuGraphExecUpdate)(handle, source, culprit, why);
    return note_change(result, handle, (change){UPDATE, .source = source});
}

AGENT_HOOK(cuGraphExecUpdate_v2, cu_handle handle, cu_handle source, void *outcome) {
    int result = AGENT_REAL(cuGraphExecUpdate_v2)(handle, source, outcome);
    return note_change(result, handle, (change){UPDATE, .source = source});
}

AGENT_HOOK_PAIR(cuGraphExecKernelNodeSetParams, _v2,
                (cu_handle handle, cu_handle node, const cu_kernel_node *kernel),
                (handle, node, kernel)) {
    return note_change(real(handle, node, kernel), handle,
                       (change){SET_KERNEL, node, 0, kernel, is_second});
}

AGENT_HOOK(cuGraphExecChildGraphNodeSetParams, cu_handle handle, cu_handle node, cu_handle child) {
    int result = AGENT_REAL(cuGraphExecChildGraphNodeSetParams)(handle, node, child);
    return note_change(result, handle, (change){SET_CHILD, node, child});
}

AGENT_HOOK(cuGraphExecNodeSetParams, cu_handle handle, cu_handle node, cu_node *given) {
    int result = AGENT_REAL(cuGraphExecNodeSetParams)(handle, node, given);
    if (!result && given->type == CU_KERNEL_NODE)
        note_change(result, handle, (change){SET_KERNEL, node, 0, &given->kernel, true});
    if (!result && given->type == CU_GRAPH_NODE)
        note_change(result, handle, (change){SET_CHILD, node, given->graph});
    return result;
}

AGENT_HOOK(cuGraphNodeSetEnabled, cu_handle handle, cu_handle node, unsigned is_enabled) {
    int result = AGENT_REAL(cuGraphNodeSetEnabled)(handle, node, is_enabled);
    return note_change(result, handle, (change){SET_ENABLED, node, .is_enabled = is_enabled});
}

AGENT_HOOK(cuGraphExecDestroy, cu_handle handle) {
    AGENT_WORK;
    if (is_at_work) {
        AGENT_HOLD(&agent_tables);
        discard(agent_put(&graphs, handle, NULL));
    }
    return AGENT_REAL(cuGraphExecDestroy)(handle);
}

static void list_grids(cu_handle handle, agent_launch *launch) {
    AGENT_HOLD(&agent_tables);
    const graph *its = agent_find(&graphs, handle);
    launch->has_unknown_kernels = !its || its->has_unknown_kernels;
    if (!its)
        return;
    launch->has_copies = its->has_copies;
    launch->grids = agent_allocate(its->count, sizeof *launch->grids);
    for (size_t index = 0; index < its->count; index++)
        if (!its->nodes[index].is_disabled)
            launch->grids[launch->count++] = its->nodes[index].grid;
}

AGENT_HOOK_PAIR(cuGraphLaunch, _ptsz, (cu_handle handle, cu_handle stream), (handle, stream)) {
    AGENT_WORK;
    if (!is_at_work || !handle || !agent_has_driver())
        return real(handle, stream);
    agent_launch launch = {"cuGraphLaunch", AGENT_STREAM(stream), .is_replay = true};
    list_grids(handle, &launch);
    agent_begin_launch(&launch);
    int result = agent_end_launch(&launch, real(handle, stream));
    free(launch.grids);
    return result;
}
