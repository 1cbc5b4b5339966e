// Makes each kind of node that a program can add to a graph.
#include "emulator/api/allocation.h"
#include "emulator/api/copies.h"
#include "emulator/api/graphs.h"
#include "emulator/api/launches.h"
#include "emulator/api/order.h"

static const tsrt_kind CONDITION;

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

static cudaError_t add(TSRT_NEW_NODE, cudaGraphNodeParams *wanted) {
    tsrt_task task;
    cudaError_t error = tsrt_valid_if(node && wanted) ?: tsrt_check_nodes(graph, after, count) ?: make_task(&task, wanted);
    if (error)
        return error;
    tsrt_sign_task(&task);
    cudaGraph_t child =
        wanted->type == cudaGraphNodeTypeGraph ? tsrt_copy_graph(wanted->graph.graph) : NULL;
    cudaGraphNode_t added = *node = tsrt_add_node(graph, task, after, count);
    if (child)
        tsrt_add_body(added, child);
    if (wanted->type == cudaGraphNodeTypeConditional) {
        added->condition = wanted->conditional.type;
        while (added->body_count < wanted->conditional.size)
            tsrt_add_body(added, tsrt_new_graph());
        wanted->conditional.phGraph_out = added->bodies;
    }
    return cudaSuccess;
}

cudaError_t cudaGraphAddNode_v2(cudaGraphNode_t *node, cudaGraph_t graph,
                                const cudaGraphNode_t *after, const cudaGraphEdgeData *edges,
                                size_t count, cudaGraphNodeParams *parameters) {
    return TSRT_CALL(tsrt_check_edges(edges) ?: add(node, graph, after, count, parameters));
}

#define ADD(type, ...)                                                                             \
    add(node, graph, after, count, &(cudaGraphNodeParams){cudaGraphNodeType##type, __VA_ARGS__})

cudaError_t cudaGraphAddEmptyNode(TSRT_NEW_NODE) {
    return TSRT_CALL(ADD(Empty, ));
}

cudaError_t cudaGraphAddKernelNode(TSRT_NEW_NODE, const cudaKernelNodeParams *kernel) {
    return TSRT_CALL(tsrt_valid_if(kernel) ?: ADD(Kernel, .kernel = *kernel));
}

cudaError_t cudaGraphAddMemcpyNode(TSRT_NEW_NODE, const cudaMemcpy3DParms *copy) {
    return TSRT_CALL(tsrt_valid_if(copy) ?: ADD(Memcpy, .memcpy = {.copyParams = *copy}));
}

cudaError_t cudaGraphAddMemcpyNode1D(TSRT_NEW_NODE, void *to, const void *from, size_t size,
                                     cudaMemcpyKind kind) {
    return TSRT_CALL(ADD(Memcpy, .memcpy = {.copyParams = tsrt_flat_copy(to, from, size, kind)}));
}

cudaError_t cudaGraphAddMemsetNode(TSRT_NEW_NODE, const cudaMemsetParams *fill) {
    return TSRT_CALL(tsrt_valid_if(fill) ?: ADD(Memset, .memset = *fill));
}

cudaError_t cudaGraphAddHostNode(TSRT_NEW_NODE, const cudaHostNodeParams *call) {
    return TSRT_CALL(tsrt_valid_if(call) ?: ADD(Host, .host = *call));
}

cudaError_t cudaGraphAddChildGraphNode(TSRT_NEW_NODE, cudaGraph_t child) {
    return TSRT_CALL(ADD(Graph, .graph = {child}));
}

cudaError_t cudaGraphAddMemFreeNode(TSRT_NEW_NODE, void *pointer) {
    return TSRT_CALL(ADD(MemFree, .free = {pointer}));
}

static cudaError_t add_allocation(TSRT_NEW_NODE, cudaMemAllocNodeParams *allocation) {
    cudaGraphNodeParams wanted = {cudaGraphNodeTypeMemAlloc, .alloc = *allocation};
    return add(node, graph, after, count, &wanted) ?: TSRT_GIVE(allocation, wanted.alloc);
}

cudaError_t cudaGraphAddMemAllocNode(TSRT_NEW_NODE, cudaMemAllocNodeParams *allocation) {
    return TSRT_CALL(tsrt_valid_if(allocation)
                         ?: add_allocation(node, graph, after, count, allocation));
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams *kernel) {
    return TSRT_CALL(tsrt_check_node(node) ?: tsrt_change_kernel_task(&node->task, kernel));
}
