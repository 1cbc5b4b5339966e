// Calls that fail, and whose errors the program drops or handles: PROGRAM SCENARIO.
#include <cstdio>
#include <cstring>

__device__ int table[4];

__global__ void plain() {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void __cluster_dims__(2) paired() {}

__global__ void staged(int *out) {
    __shared__ int fixed[4];
    fixed[threadIdx.x] = 1;
    __syncthreads();
    *out = fixed[*out];
}

#define WHEN(name) if (!strcmp(argv[1], #name))

int main(int, char **argv) {
    int *memory, *pinned, host[8] = {};
    cudaMalloc(&memory, 16); // allocation
    cudaMallocHost(&pinned, 16);
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphCreate(&graph, 0);
    cudaKernelNodeParams wide = {(void *)plain, 1, 2048};
    // clang-format off
    WHEN(threads) plain<<<1, dim3(64, 32)>>>(); // threads
    WHEN(depth) plain<<<1, dim3(1, 1, 65)>>>(); // depth
    WHEN(height) plain<<<dim3(1, 65536), 1>>>(); // height
    WHEN(empty) plain<<<0, 1>>>(); // empty
    WHEN(bounds) bounded<<<1, 256>>>(); // bounds
    WHEN(opt_in) staged<<<1, 1, 48 << 10>>>(memory); // opt_in
    WHEN(shared) staged<<<1, 1, 1 << 20>>>(memory); // shared
    WHEN(cluster) paired<<<3, 1>>>(); // cluster
    WHEN(cooperative) cudaLaunchCooperativeKernel((void *)plain, 100000, 1, nullptr); // cooperative
    WHEN(node) cudaGraphAddKernelNode(&node, graph, nullptr, 0, &wide); // node
    WHEN(direction) cudaMemcpy(host, memory, 16, cudaMemcpyHostToDevice); // direction
    WHEN(long_copy) cudaMemcpy(host, memory, 32, cudaMemcpyDeviceToHost); // long_copy
    WHEN(long_fill) cudaMemset(memory + 1, 0, 16); // long_fill
    WHEN(symbol) cudaMemcpyToSymbol(table, host, 32); // symbol
    WHEN(twice) cudaFree(memory); // first_free
    WHEN(twice) cudaFree(memory); // twice
    WHEN(middle) cudaFree(memory + 1); // middle
    WHEN(pinned) cudaFree(pinned); // pinned
    // clang-format on
    WHEN(loop) {
        for (int round = 0; round < 1000; round++)
            plain<<<1, 2000 + round>>>();
    }
    WHEN(handled) {
        plain<<<1, 2048>>>();
        puts(cudaGetErrorName(cudaGetLastError()));
        if (cudaMemset(host, 0, 4) != cudaSuccess)
            puts("refused");
    }
    cudaDeviceReset();
}
