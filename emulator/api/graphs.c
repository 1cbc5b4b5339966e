#include "emulator/api/graphs.h"

#include "emulator/api/allocation.h"
#include "emulator/api/copies.h"
#include "emulator/api/launches.h"

#include <stdlib.h>

static void finish_node(void *object) {
    cudaGraphNode_t node = object;
    for (unsigned index = 0; index < node->body_count; index++)
        tsrt_withdraw(node->bodies[index]);
    tsrt_drop(node->task.object);
    free(node->bodies);
    free(node->after.items);
}

static void finish_graph(void *object) {
    cudaGraph_t graph = object;
    for (size_t index = 0; index < graph->nodes.count; index++)
        tsrt_withdraw(graph->nodes.items[index]);
    free(graph->nodes.items);
}

static const tsrt_kind GRAPH = {finish_graph}, NODE = {finish_node}, CONDITION;

cudaGraph_t tsrt_new_graph(void) {
    return tsrt_issue(tsrt_create(&GRAPH, sizeof(struct CUgraph_st)));
}

cudaError_t tsrt_check_graph(cudaGraph_t graph) {
    return tsrt_valid_if(tsrt_is_handle(&GRAPH, graph));
}

static cudaError_t check_node(cudaGraphNode_t node) {
    return tsrt_valid_if(tsrt_is_handle(&NODE, node));
}

cudaError_t tsrt_check_nodes(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (!nodes || check_node(nodes[index]) || nodes[index]->graph != graph)
            return cudaErrorInvalidValue;
    return tsrt_check_graph(graph);
}

cudaError_t tsrt_check_edges(const cudaGraphEdgeData *edges) {
    return edges ? tsrt_unsupported("data on a graph's edges", "") : cudaSuccess;
}

static void append(tsrt_nodes *list, cudaGraphNode_t node) {
    list->items = tsrt_resize(list->items, list->count + 1, sizeof(cudaGraphNode_t));
    list->items[list->count++] = node;
}

void tsrt_add_nodes(tsrt_nodes *list, const cudaGraphNode_t *nodes, size_t count) {
    for (size_t index = 0; index < count; index++) {
        size_t place = 0;
        while (place < list->count && list->items[place] != nodes[index])
            place++;
        if (place == list->count)
            append(list, nodes[index]);
    }
}

cudaGraphNode_t tsrt_add_node(cudaGraph_t graph, tsrt_task task, const cudaGraphNode_t *after,
                              size_t count) {
    cudaGraphNode_t node = tsrt_issue(tsrt_create(&NODE, sizeof *node));
    *node = (struct CUgraphNode_st){task, graph, .index = graph->nodes.count};
    tsrt_add_nodes(&node->after, after, count);
    append(&graph->nodes, node);
    return node;
}

static void add_body(cudaGraphNode_t node, cudaGraph_t body) {
    node->bodies = tsrt_resize(node->bodies, node->body_count + 1, sizeof(cudaGraph_t));
    node->bodies[node->body_count++] = body;
}

static cudaGraph_t copy_of(cudaGraph_t original) {
    cudaGraph_t copy = tsrt_new_graph();
    copy->conditions = original->conditions;
    for (size_t index = 0; index < original->nodes.count; index++) {
        cudaGraphNode_t model = original->nodes.items[index],
                        node = tsrt_add_node(copy, model->task, NULL, 0);
        tsrt_retain(node->task.object);
        node->condition = model->condition;
        for (unsigned body = 0; body < model->body_count; body++)
            add_body(node, copy_of(model->bodies[body]));
    }
    for (size_t index = 0; index < original->nodes.count; index++) {
        tsrt_nodes after = original->nodes.items[index]->after;
        for (size_t edge = 0; edge < after.count; edge++)
            append(&copy->nodes.items[index]->after, copy->nodes.items[after.items[edge]->index]);
    }
    return copy;
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags) {
    return TSRT_CALL(tsrt_valid_if(!flags) ?: TSRT_GIVE(graph, tsrt_new_graph()));
}

cudaError_t cudaGraphClone(cudaGraph_t *copy, cudaGraph_t graph) {
    return TSRT_CALL(tsrt_check_graph(graph) ?: TSRT_GIVE(copy, copy_of(graph)));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return TSRT_CALL(tsrt_check_graph(graph) ?: (tsrt_withdraw(graph), cudaSuccess));
}

static cudaError_t list_nodes(tsrt_nodes all, cudaGraphNode_t *nodes, size_t *count) {
    for (size_t index = 0; nodes && index < *count; index++)
        nodes[index] = index < all.count ? all.items[index] : NULL;
    if (!nodes || *count > all.count)
        *count = all.count;
    return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
    return TSRT_CALL(tsrt_check_graph(graph) ?: tsrt_valid_if(count) ?: list_nodes(graph->nodes, nodes, count));
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType *type) {
    return TSRT_CALL(check_node(node) ?: TSRT_GIVE(type, node->task.type));
}

static cudaError_t add_edges(const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count) {
    for (size_t index = 0; index < count; index++)
        tsrt_add_nodes(&to[index]->after, &from[index], 1);
    return cudaSuccess;
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to, const cudaGraphEdgeData *edges,
                                     size_t count) {
    return TSRT_CALL(tsrt_check_nodes(graph, from, count) ?: tsrt_check_nodes(graph, to, count) ?: tsrt_check_edges(edges) ?: add_edges(from, to, count));
}

// It is never freed, because a kernel may hold its handle.
static cudaError_t new_condition(cudaGraphConditionalHandle *handle, cudaGraph_t graph,
                                 unsigned first_value, bool has_first_value) {
    tsrt_condition *condition = tsrt_create(&CONDITION, sizeof *condition);
    *condition = (tsrt_condition){0, first_value, has_first_value, graph->conditions};
    graph->conditions = condition;
    return TSRT_GIVE(handle, (uintptr_t)tsrt_issue(condition));
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *handle, cudaGraph_t graph,
                                             unsigned first_value, unsigned flags) {
    return TSRT_CALL(
        tsrt_check_graph(graph)
            ?: new_condition(handle, graph, first_value, flags & cudaGraphCondAssignDefault));
}

static tsrt_condition *condition_of(cudaGraphConditionalHandle handle) {
    void *object = (void *)(uintptr_t)handle; // NOLINT(performance-no-int-to-ptr)
    return tsrt_is_handle(&CONDITION, object) ? object : NULL;
}

void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value) {
    tsrt_condition *condition = condition_of(handle);
    if (condition)
        condition->value = value;
    else if (tsrt_on_device())
        tsrt_fault(cudaErrorIllegalAddress, "an invalid handle in cudaGraphSetConditional", NULL,
                   0);
}

static cudaError_t conditional_task(tsrt_task *task, const cudaConditionalNodeParams *wanted) {
    unsigned most = wanted->type == cudaGraphCondTypeIf      ? 2
                    : wanted->type == cudaGraphCondTypeWhile ? 1
                                                             : 1 << 16;
    if (!condition_of(wanted->handle) || wanted->type > cudaGraphCondTypeSwitch || !wanted->size ||
        wanted->size > most)
        return cudaErrorInvalidValue;
    task->object = tsrt_retain(condition_of(wanted->handle));
    return cudaSuccess;
}

static cudaError_t make_task(tsrt_task *task, cudaGraphNodeParams *wanted) {
    *task = (tsrt_task){wanted->type};
    switch (wanted->type) {
    case cudaGraphNodeTypeKernel:
        return tsrt_kernel_task(task, &wanted->kernel);
    case cudaGraphNodeTypeMemcpy:
        return tsrt_copy_task(task, &wanted->memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
        return tsrt_fill_task(task, &wanted->memset);
    case cudaGraphNodeTypeHost:
        task->call.function = wanted->host.fn;
        task->call.data = wanted->host.userData;
        return tsrt_valid_if(wanted->host.fn);
    case cudaGraphNodeTypeGraph:
        return tsrt_check_graph(wanted->graph.graph);
    case cudaGraphNodeTypeEmpty:
        return cudaSuccess;
    case cudaGraphNodeTypeMemAlloc:
        return tsrt_allocation_task(task, &wanted->alloc.dptr, wanted->alloc.bytesize);
    case cudaGraphNodeTypeMemFree:
        return tsrt_free_task(task, wanted->free.dptr);
    case cudaGraphNodeTypeConditional:
        return conditional_task(task, &wanted->conditional);
    default:
        return tsrt_unsupported("a graph's event and semaphore nodes", "");
    }
}

static cudaError_t add(__TS_NEW_NODE, cudaGraphNodeParams *wanted) {
    tsrt_task task;
    cudaError_t error = tsrt_valid_if(node && wanted) ?: tsrt_check_nodes(graph, after, count) ?: make_task(&task, wanted);
    if (error)
        return error;
    cudaGraph_t child =
        wanted->type == cudaGraphNodeTypeGraph ? copy_of(wanted->graph.graph) : NULL;
    cudaGraphNode_t added = *node = tsrt_add_node(graph, task, after, count);
    if (child)
        add_body(added, child);
    if (wanted->type == cudaGraphNodeTypeConditional) {
        added->condition = wanted->conditional.type;
        while (added->body_count < wanted->conditional.size)
            add_body(added, tsrt_new_graph());
        wanted->conditional.phGraph_out = added->bodies;
    }
    return cudaSuccess;
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                             const cudaGraphEdgeData *edges, size_t count,
                             cudaGraphNodeParams *parameters) {
    return TSRT_CALL(tsrt_check_edges(edges) ?: add(node, graph, after, count, parameters));
}

#define ADD(type, ...)                                                                             \
    add(node, graph, after, count, &(cudaGraphNodeParams){cudaGraphNodeType##type, __VA_ARGS__})

cudaError_t cudaGraphAddEmptyNode(__TS_NEW_NODE) {
    return TSRT_CALL(ADD(Empty, ));
}

cudaError_t cudaGraphAddKernelNode(__TS_NEW_NODE, const cudaKernelNodeParams *kernel) {
    return TSRT_CALL(tsrt_valid_if(kernel) ?: ADD(Kernel, .kernel = *kernel));
}

cudaError_t cudaGraphAddMemcpyNode(__TS_NEW_NODE, const cudaMemcpy3DParms *copy) {
    return TSRT_CALL(tsrt_valid_if(copy) ?: ADD(Memcpy, .memcpy = {0, *copy}));
}

cudaError_t cudaGraphAddMemcpyNode1D(__TS_NEW_NODE, void *to, const void *from, size_t size,
                                     cudaMemcpyKind kind) {
    return TSRT_CALL(ADD(Memcpy, .memcpy = {0, tsrt_flat_copy(to, from, size, kind)}));
}

cudaError_t cudaGraphAddMemsetNode(__TS_NEW_NODE, const cudaMemsetParams *fill) {
    return TSRT_CALL(tsrt_valid_if(fill) ?: ADD(Memset, .memset = *fill));
}

cudaError_t cudaGraphAddHostNode(__TS_NEW_NODE, const cudaHostNodeParams *call) {
    return TSRT_CALL(tsrt_valid_if(call) ?: ADD(Host, .host = *call));
}

cudaError_t cudaGraphAddChildGraphNode(__TS_NEW_NODE, cudaGraph_t child) {
    return TSRT_CALL(ADD(Graph, .graph = {child}));
}

cudaError_t cudaGraphAddMemFreeNode(__TS_NEW_NODE, void *pointer) {
    return TSRT_CALL(ADD(MemFree, .free = {pointer}));
}

static cudaError_t add_allocation(__TS_NEW_NODE, cudaMemAllocNodeParams *allocation) {
    cudaGraphNodeParams wanted = {cudaGraphNodeTypeMemAlloc, .alloc = *allocation};
    return add(node, graph, after, count, &wanted) ?: TSRT_GIVE(allocation, wanted.alloc);
}

cudaError_t cudaGraphAddMemAllocNode(__TS_NEW_NODE, cudaMemAllocNodeParams *allocation) {
    return TSRT_CALL(tsrt_valid_if(allocation)
                         ?: add_allocation(node, graph, after, count, allocation));
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams *kernel) {
    return TSRT_CALL(check_node(node) ?: tsrt_change_kernel_task(&node->task, kernel));
}
