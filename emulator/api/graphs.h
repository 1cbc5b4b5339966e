// A graph, as the program builds it.
#pragma once

#include "emulator/api/queue.h"

struct CUgraphNode_st {
    tsrt_task task;
    cudaGraph_t graph;
    tsrt_nodes after;
    size_t index;
    // The graphs inside a child graph's node, or a conditional one.
    cudaGraph_t *bodies;
    unsigned body_count;
    cudaGraphConditionalNodeType condition;
};

// What a cudaGraphConditionalHandle names.
typedef struct tsrt_condition {
    unsigned value, first_value;
    bool has_first_value;
    struct tsrt_condition *next;
} tsrt_condition;

struct CUgraph_st {
    tsrt_nodes nodes;
    tsrt_condition *conditions;
};

cudaGraph_t tsrt_new_graph(void);
cudaError_t tsrt_check_graph(cudaGraph_t graph);
cudaGraph_t tsrt_copy_graph(cudaGraph_t original);
cudaError_t tsrt_check_node(cudaGraphNode_t node);
// That they are the graph's own.
cudaError_t tsrt_check_nodes(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count);
// Leaves out those that the list already has.
void tsrt_add_nodes(tsrt_nodes *list, const cudaGraphNode_t *nodes, size_t count);
// Takes over the task's reference.
cudaGraphNode_t tsrt_add_node(cudaGraph_t graph, tsrt_task task, const cudaGraphNode_t *after,
                              size_t count);
void tsrt_add_body(cudaGraphNode_t node, cudaGraph_t body);
cudaError_t tsrt_check_edges(const cudaGraphEdgeData *edges);
