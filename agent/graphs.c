// Learns which kernels an executable graph launches, and in what order, and follows its changes.
#include "agent/debugger.h"
#include "agent/hooks.h"
#include "agent/launches.h"
#include "agent/markers.h"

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
    bool has_copies, has_memory_nodes, has_unknown_kernels, is_for_device;
    agent_markers markers;
    uint64_t shape; // A hash of the edges, by the order in which the nodes were made.
    bool has_stale_handles;
    agent_table places; // The nodes by their handles, once one has been changed.
} graph;

static agent_table graphs;
// Keeps other threads from seeing the markers in a graph.
static pthread_mutex_t marking = PTHREAD_MUTEX_INITIALIZER;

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
    } else if (type == CU_ALLOCATION_NODE || type == CU_FREE_NODE) {
        into->has_memory_nodes = true;
    } else if (type == CU_KERNEL_NODE || type == CU_GRAPH_NODE || type >= CU_CONDITIONAL_NODE) {
        into->has_unknown_kernels = true;
    }
}

static void read_graph(cu_handle handle, cu_handle top, int depth, graph *into) {
    agent_topology its;
    size_t *order =
        agent_read_topology(handle, &its) ? agent_order_nodes(&its, AGENT_AS_MADE) : NULL;
    into->has_unknown_kernels |= !order;
    into->shape += its.shape;
    for (size_t rank = 0; order && rank < its.count; rank++)
        read_node(its.handles[order[rank]], top ?: its.handles[order[rank]], depth, into);
    free(order);
    agent_free_topology(&its);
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
        free(its->markers.ranks);
    }
    free(its);
}

// What the debugger can see of a running node. A trace's record shows only the shape.
static uint64_t look_of(const agent_grid *grid) {
    uint64_t hash = ts_agent_hash(TS_AGENT_EMPTY_HASH, &grid->grid, sizeof grid->grid);
    hash = ts_agent_hash(hash, &grid->tile, sizeof grid->tile);
    if (!grid->function->is_traced)
        hash ^= grid->parameters ^ (uintptr_t)grid->function->kernel;
    return hash ?: 1;
}

static bool can_take_markers(const graph *its) {
    return !its->has_memory_nodes && !its->has_unknown_kernels;
}

// Markers slow a replay down, so optimised code gets none while nothing is asked for.
static void plan_markers(graph *its, cu_handle source) {
    agent_table looks = {0}, wanted = {0};
    for (kernel_node *node = its->nodes; node < its->nodes + its->count; node++) {
        kernel_node *alike = agent_put(&looks, look_of(&node->grid), node);
        if (alike && (shared->has_requests || node->grid.function->module)) {
            agent_put(&wanted, alike->top, alike);
            agent_put(&wanted, node->top, node);
        }
    }
    if (wanted.used && can_take_markers(its))
        its->markers = agent_plan_markers(source, &wanted);
    free(wanted.pairs);
    free(looks.pairs);
}

// A graph that the driver is about to instantiate, or to update from.
typedef struct {
    bool is_at_work;
    graph *learnt; // NULL if the agent takes no part.
    agent_placed_markers placed;
} handover;

static handover begin_handover(cu_handle source) {
    handover given = {agent_begin_work()};
    if (!given.is_at_work || !source || !agent_has_driver())
        return given;
    pthread_mutex_lock(&marking);
    AGENT_HOLD(&agent_tables);
    given.learnt = learn(source);
    return given;
}

static void place_markers(handover *given, cu_handle source, const agent_markers *plan) {
    graph *its = given->learnt;
    agent_table places = {0};
    given->placed = agent_place_markers(source, plan);
    const cu_handle *marked = given->placed.nodes;
    for (uint32_t index = 0; index < given->placed.count; index++)
        agent_put(&places, marked[index], &given->placed.nodes[index]);
    for (kernel_node *node = its->nodes; node < its->nodes + its->count; node++) {
        const cu_handle *place = agent_find(&places, node->top);
        if (place)
            node->grid.marker =
                (ts_agent_marker){plan->first + (place - marked), plan->first, plan->count};
    }
    free(places.pairs);
}

static void end_handover(handover *given, cu_handle *culprits, size_t culprit_count) {
    if (given->learnt) {
        agent_remove_markers(&given->placed, culprits, culprits ? culprit_count : 0);
        pthread_mutex_unlock(&marking);
    }
    agent_end_work(&given->is_at_work);
}

static handover begin_instance(cu_handle source, uint64_t flags) {
    handover given = begin_handover(source);
    graph *its = given.learnt;
    if (!its)
        return given;
    AGENT_HOLD(&agent_tables);
    its->is_for_device = flags & CU_FOR_DEVICE_LAUNCH;
    if (!its->is_for_device)
        plan_markers(its, source);
    place_markers(&given, source, &its->markers);
    its->markers.count = given.placed.count;
    return given;
}

static int end_instance(handover *given, int result, const cu_handle *handle) {
    graph *its = given->learnt;
    if (its && !result) {
        AGENT_HOLD(&agent_tables);
        for (size_t index = 0; its->is_for_device && index < its->count; index++)
            if (its->nodes[index].grid.function->kernel)
                its->nodes[index].grid.function->kernel->has_lost_count = true;
        its = agent_put(&graphs, *handle, its);
    }
    end_handover(given, NULL, 0);
    discard(its);
    return result;
}

AGENT_HOOK_PAIR(cuGraphInstantiate, _v2,
                (cu_handle * handle, cu_handle source, cu_handle *culprit, char *log, size_t size),
                (handle, source, culprit, log, size)) {
    handover given = begin_instance(source, 0);
    return end_instance(&given, real(handle, source, culprit, log, size), handle);
}

AGENT_HOOK(cuGraphInstantiateWithFlags, cu_handle *handle, cu_handle source, uint64_t flags) {
    handover given = begin_instance(source, flags);
    int result = AGENT_REAL(cuGraphInstantiateWithFlags)(handle, source, flags);
    return end_instance(&given, result, handle);
}

// Its parameters begin with the flags.
AGENT_HOOK_PAIR(cuGraphInstantiateWithParams, _ptsz,
                (cu_handle * handle, cu_handle source, uint64_t *flags), (handle, source, flags)) {
    handover given = begin_instance(source, flags ? *flags : 0);
    return end_instance(&given, real(handle, source, flags), handle);
}

// A change, which the driver has accepted, to one executable graph.
typedef struct {
    enum { SET_KERNEL, SET_CHILD, SET_ENABLED } kind;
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

static void replace_child(graph *its, const change *made) {
    size_t first = 0, count = 0;
    for (size_t index = its->count; index--;)
        if (its->nodes[index].top == made->node) {
            first = index;
            count++;
        }
    graph *fresh = learn(made->source);
    for (size_t index = 0; count && index < fresh->count; index++)
        fresh->nodes[index].grid.marker = its->nodes[first].grid.marker;
    replace_nodes(its, first, count, fresh);
    discard(fresh);
}

// The driver refuses an update whose graph lacks the markers that the executable one has.
static handover begin_update(cu_handle handle, cu_handle source) {
    handover given = begin_handover(source);
    if (!given.learnt || !can_take_markers(given.learnt))
        return given;
    AGENT_HOLD(&agent_tables);
    const graph *its = agent_find(&graphs, handle);
    if (its)
        place_markers(&given, source, &its->markers);
    return given;
}

static void note_update(cu_handle handle, const graph *fresh) {
    AGENT_HOLD(&agent_tables);
    graph *its = agent_find(&graphs, handle);
    if (!its)
        return;
    // Nodes that were made in another order cannot be paired with the old ones.
    its->has_stale_handles |= fresh->shape != its->shape;
    replace_nodes(its, 0, its->count, fresh);
}

static int end_update(handover *given, int result, cu_handle handle, cu_handle *culprits,
                      size_t culprit_count) {
    if (given->learnt && !result)
        note_update(handle, given->learnt);
    end_handover(given, result ? culprits : NULL, culprit_count);
    discard(given->learnt);
    return result;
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
    its->has_unknown_kernels |= its->has_stale_handles;
    kernel_node *node = node_in(its, made.node);
    if (made.kind == SET_CHILD) {
        replace_child(its, &made);
    } else if (node && made.kind == SET_ENABLED) {
        node->is_disabled = !made.is_enabled;
    } else if (node) {
        kernel_node fresh = node_from(made.kernel, made.is_second_version);
        hash_parameters(&fresh);
        fresh.grid.marker = node->grid.marker;
        node->grid = fresh.grid;
    } else {
        its->has_unknown_kernels |= made.kind == SET_KERNEL;
    }
    return result;
}

AGENT_HOOK(cuGraphExecUpdate, cu_handle handle, cu_handle source, cu_handle *culprit, int *why) {
    handover given = begin_update(handle, source);
    int result = AGENT_REAL(cuGraphExecUpdate)(handle, source, culprit, why);
    return end_update(&given, result, handle, culprit, 1);
}

AGENT_HOOK(cuGraphExecUpdate_v2, cu_handle handle, cu_handle source, cu_update_outcome *outcome) {
    handover given = begin_update(handle, source);
    int result = AGENT_REAL(cuGraphExecUpdate_v2)(handle, source, outcome);
    return end_update(&given, result, handle, outcome ? outcome->culprits : NULL, 2);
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
