// Two kernels that share a function, launched directly, on streams and by a graph.
#include "common.h"

__device__ __noinline__ void record(int *out, int step) {
    out[blockIdx.x] = step; // SHARED
}

__global__ void first(int *out, int step) {
    record(out, step); // FIRST
}

__global__ void second(int *out, int step) {
    record(out, step); // SECOND
}

// Each launch of `first` has its number as its step, until the graph repeats the step -1.
int main(int argc, char **argv) {
    int steps = atoi(argv[1]), *out = device_zeros<int>(4);
    cudaStream_t streams[2];
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    for (cudaStream_t &stream : streams)
        cudaStreamCreate(&stream);
    for (int step = 0; step < steps; step++) {
        first<<<4, 32, 0, streams[step % 2]>>>(out, step);
        if (step % 2)
            second<<<4, 32, 0, streams[1]>>>(out, step);
        cudaDeviceSynchronize();
    }
    cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
    first<<<4, 32, 0, streams[0]>>>(out, -1);
    second<<<4, 32, 0, streams[0]>>>(out, -1);
    first<<<4, 32, 0, streams[0]>>>(out, -2);
    cudaStreamEndCapture(streams[0], &graph);
    cudaGraphInstantiate(&replay, graph, 0);
    for (int round = 0; round < 3; round++)
        cudaGraphLaunch(replay, streams[0]);
    return finish();
}
