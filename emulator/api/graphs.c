#include "emulator/api/graphs.h"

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

static const tsrt_kind GRAPH = {finish_graph}, NODE = {finish_node};

cudaGraph_t tsrt_new_graph(void) {
    return tsrt_issue(tsrt_create(&GRAPH, sizeof(struct CUgraph_st)));
}

cudaError_t tsrt_check_graph(cudaGraph_t graph) {
    return tsrt_valid_if(tsrt_is_handle(&GRAPH, graph));
}

cudaError_t tsrt_check_node(cudaGraphNode_t node) {
    return tsrt_valid_if(tsrt_is_handle(&NODE, node));
}

cudaError_t tsrt_check_nodes(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (!nodes || tsrt_check_node(nodes[index]) || nodes[index]->graph != graph)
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

void tsrt_add_body(cudaGraphNode_t node, cudaGraph_t body) {
    node->bodies = tsrt_resize(node->bodies, node->body_count + 1, sizeof(cudaGraph_t));
    node->bodies[node->body_count++] = body;
}

cudaGraph_t tsrt_copy_graph(cudaGraph_t original) {
    cudaGraph_t copy = tsrt_new_graph();
    copy->conditions = original->conditions;
    for (size_t index = 0; index < original->nodes.count; index++) {
        cudaGraphNode_t model = original->nodes.items[index],
                        node = tsrt_add_node(copy, model->task, NULL, 0);
        tsrt_retain(node->task.object);
        node->condition = model->condition;
        for (unsigned body = 0; body < model->body_count; body++)
            tsrt_add_body(node, tsrt_copy_graph(model->bodies[body]));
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
    return TSRT_CALL(tsrt_check_graph(graph) ?: TSRT_GIVE(copy, tsrt_copy_graph(graph)));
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
    return TSRT_CALL(tsrt_check_node(node) ?: TSRT_GIVE(type, node->task.type));
}

static cudaError_t add_edges(const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count) {
    for (size_t index = 0; index < count; index++)
        tsrt_add_nodes(&to[index]->after, &from[index], 1);
    return cudaSuccess;
}

cudaError_t cudaGraphAddDependencies_v2(cudaGraph_t graph, const cudaGraphNode_t *from,
                                        const cudaGraphNode_t *to, const cudaGraphEdgeData *edges,
                                        size_t count) {
    return TSRT_CALL(tsrt_check_nodes(graph, from, count) ?: tsrt_check_nodes(graph, to, count) ?: tsrt_check_edges(edges) ?: add_edges(from, to, count));
}
