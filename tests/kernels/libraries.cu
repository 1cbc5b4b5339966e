// Kernels that are launched in other ways than a plain <<<...>>>. The argument names the way.
#include "common.h"
#include <cooperative_groups.h>
#include <cub/block/block_scan.cuh>
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>

const int TILES = 6, THREADS = 128, COUNT = TILES * THREADS;

struct Tripled {
    __device__ int operator()(int index) const {
        int once = index; // THRUST
        int twice = once + index;
        int thrice = twice + index;
        int result = thrice + 1;
        return result;
    }
};

__global__ void __cluster_dims__(2) exchange(int *out) {
    __shared__ int own[THREADS];
    int gid = blockIdx.x * THREADS + threadIdx.x; // CLUSTER
    int partner = gid ^ THREADS;
    int value = 3 * partner + 1;
    own[threadIdx.x] = value;
    auto cluster = cooperative_groups::this_cluster();
    cluster.sync();
    out[gid] = cluster.map_shared_rank(own, cluster.block_rank() ^ 1)[threadIdx.x];
    cluster.sync();
}

__global__ void half_of(int *out, int first) {
    int gid = first + blockIdx.x * THREADS + threadIdx.x; // STREAMS
    int twice = 2 * gid;
    int thrice = twice + gid;
    out[gid] = thrice + 1;
}

__global__ void scanned(int *out) {
    using Scan = cub::BlockScan<int, THREADS>;
    __shared__ Scan::TempStorage storage;
    int first = blockIdx.x * THREADS; // GRAPH
    int value = 3;
    Scan(storage).ExclusiveSum(value, value);
    out[first + threadIdx.x] = 3 * first + value + 1;
}

int main(int argc, char **argv) {
    int *out = device_zeros<int>(COUNT);
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        cudaStreamCreate(&stream);
    if (chosen(argc, argv, "thrust"))
        thrust::tabulate(thrust::device, out, out + COUNT, Tripled());
    if (chosen(argc, argv, "cluster"))
        exchange<<<TILES, THREADS>>>(out);
    for (int half = 0; half < 2 && chosen(argc, argv, "streams"); half++)
        half_of<<<TILES / 2, THREADS, 0, streams[half]>>>(out, half * COUNT / 2);
    if (chosen(argc, argv, "graph")) {
        cudaGraph_t graph;
        cudaGraphExec_t ready;
        cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
        scanned<<<TILES, THREADS, 0, streams[0]>>>(out);
        cudaStreamEndCapture(streams[0], &graph);
        cudaGraphInstantiate(&ready, graph);
        cudaGraphLaunch(ready, streams[0]);
    }
    cudaError_t status = cudaDeviceSynchronize();
    static int host[COUNT];
    int bad = 0;
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    for (int index = 0; index < COUNT; index++)
        bad += host[index] != 3 * index + 1;
    printf("RESULT %s bad=%d\n", cudaGetErrorString(status), bad);
}
