#include "cases.h"

static cudaGraph_t new_graph() {
    cudaGraph_t graph;
    OK(cudaGraphCreate(&graph, 0));
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph) {
    cudaGraphExec_t program;
    OK(cudaGraphInstantiate(&program, graph));
    return program;
}

static int result_of(cudaGraphExec_t program, int *log) {
    *log = 0;
    OK(cudaGraphLaunch(program, 0));
    OK(cudaDeviceSynchronize());
    return *log;
}

struct appending : cudaKernelNodeParams {
    int *log, digit;
    void *arguments[2] = {&log, &digit};
    appending(int *log, int digit)
        : cudaKernelNodeParams{(void *)append, 1, 1, 0, arguments}, log(log), digit(digit) {}
};

static cudaGraphNode_t add_digit(cudaGraph_t graph, int *log, int digit,
                                 cudaGraphNode_t after = nullptr) {
    cudaGraphNode_t node;
    appending kernel(log, digit);
    OK(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr, &kernel));
    return node;
}

CASE(edges_decide_the_order) {
    int *log = managed_zeros();
    cudaGraph_t graph = new_graph(), child = new_graph(), clone;
    cudaGraphNode_t last = add_digit(graph, log, 3), first = add_digit(graph, log, 1), middle;
    add_digit(child, log, 2);
    OK(cudaGraphAddChildGraphNode(&middle, graph, &first, 1, child));
    OK(cudaGraphAddDependencies(graph, &middle, &last, nullptr, 1));
    OK(cudaGraphClone(&clone, graph));
    cudaGraphExec_t program = instantiate(graph);
    appending changed(log, 7);
    OK(cudaGraphExecKernelNodeSetParams(program, first, &changed));
    OK(cudaGraphAddDependencies(graph, &last, &first, nullptr, 1));
    cudaGraphExec_t circular;
    GIVES(InvalidValue, cudaGraphInstantiate(&circular, graph));
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphDestroy(child));
    assert(result_of(program, log) == 723 && result_of(program, log) == 723);
    assert(result_of(instantiate(clone), log) == 123);
    cudaGraphExecUpdateResultInfo outcome;
    OK(cudaGraphExecUpdate(program, clone, &outcome));
    GIVES(GraphExecUpdateFailure, cudaGraphExecUpdate(program, new_graph(), &outcome));
    assert(result_of(program, log) == 123);
}

static cudaError_t capture_fork(cudaGraph_t *graph, int *log, bool joins) {
    cudaStream_t trunk = new_stream(), branch = new_stream();
    cudaEvent_t event = new_event();
    OK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, trunk>>>(log, 1);
    OK(cudaEventRecord(event, trunk));
    OK(cudaStreamWaitEvent(branch, event));
    append<<<1, 1, 0, branch>>>(log, 2);
    OK(cudaEventRecord(event, branch));
    if (joins)
        OK(cudaStreamWaitEvent(trunk, event));
    append<<<1, 1, 0, trunk>>>(log, 3);
    return cudaStreamEndCapture(trunk, graph);
}

CASE(a_capture_forks_and_must_join) {
    int *log = managed_zeros();
    cudaGraph_t graph;
    size_t count;
    GIVES(StreamCaptureUnjoined, capture_fork(&graph, log, false));
    OK(capture_fork(&graph, log, true));
    OK(cudaGraphGetNodes(graph, nullptr, &count));
    assert(!*log && count == 3 && result_of(instantiate(graph), log) == 123);
}

CASE(a_wait_spoils_a_capture) {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    int *memory = managed_zeros();
    GIVES(StreamCaptureUnsupported, cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    GIVES(StreamCaptureUnsupported, cudaStreamSynchronize(stream));
    GIVES(StreamCaptureImplicit, cudaMemsetAsync(memory, 0, 4));
    GIVES(StreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
    assert(!graph);
}

CASE(only_a_relaxed_capture_allows_an_allocation) {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    int *memory;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    GIVES(StreamCaptureUnsupported, cudaMalloc(&memory, 4));
    GIVES(StreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    OK(cudaMalloc(&memory, 4));
    OK(cudaStreamEndCapture(stream, &graph));
}

CASE(a_graph_allocates_at_one_address) {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    int *log = managed_zeros(), *scratch;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&scratch, 4, stream));
    OK(cudaMemsetAsync(scratch, 0, 4, stream));
    append<<<1, 1, 0, stream>>>(scratch, 5);
    OK(cudaMemcpyAsync(log, scratch, 4, cudaMemcpyDefault, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    cudaGraphExec_t program = instantiate(graph);
    assert(result_of(program, log) == 5);
    OK(cudaFree(scratch));
    GIVES(InvalidValue, cudaFree(scratch));
    assert(result_of(program, log) == 5);
    OK(cudaGraphExecDestroy(program));
    OK(cudaGraphDestroy(graph));
    OK(cudaMemset(scratch, 0, 4));
    OK(cudaFree(scratch));
    GIVES(InvalidValue, cudaMemset(scratch, 0, 4));
}

__global__ void go_on(cudaGraphConditionalHandle handle, int *log) {
    *log = *log * 10 + 4;
    cudaGraphSetConditional(handle, *log < 100);
}

CASE(a_conditional_node_loops) {
    int *log = managed_zeros();
    cudaGraph_t graph = new_graph();
    cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
    cudaGraphNode_t node;
    OK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                        cudaGraphCondAssignDefault));
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
    add_digit(graph, log, 9, node);
    cudaStream_t stream = new_stream();
    OK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                     cudaStreamCaptureModeGlobal));
    go_on<<<1, 1, 0, stream>>>(loop.conditional.handle, log);
    OK(cudaStreamEndCapture(stream, nullptr));
    cudaGraphExec_t program = instantiate(graph);
    assert(result_of(program, log) == 4449 && result_of(program, log) == 4449);
}
