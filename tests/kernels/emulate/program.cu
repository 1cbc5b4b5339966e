// For `tilescope emulate`, as a program and as a library. It builds with nvcc 12 and 13.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <initializer_list>

__device__ int launches;
__constant__ int factor;
__managed__ int total;

__global__ void add(int first) {
    atomicAdd(&total, (first + threadIdx.x) * factor);
    if (!threadIdx.x)
        printf("launch %d\n", ++launches);
}

__global__ void store(int *place) {
    *place = threadIdx.x; // STORE
}

__global__ void await(volatile int *flag) {
    while (!*flag) {
    }
}

// It never comes back to a state, so it is no deadlock.
__global__ void count(int *counter) {
    while (blockIdx.x == gridDim.x - 1 && atomicAdd(counter, 2) % 2 == 0) {
    }
}

__global__ void divide(float *place, int zero) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    place[i] = float(i - zero) / float(zero - i); // DIVIDE
}

__global__ void twice(float *place) {
    *place *= 2; // TWICE
}

static void sum() {
    int three = 3;
    cudaMemcpyToSymbol(factor, &three, sizeof three);
    add<<<1, 4>>>(1);
    cudaError_t error = cudaGetLastError();
    cudaDeviceSynchronize();
    printf("%s %d\n", cudaGetErrorName(error), error ? 0 : total);
}

// These differ between the releases.
static void releases(int *managed) {
    cudaDeviceProp device;
    cudaGraph_t graph;
    cudaGraphNode_t first, second;
    cudaGraphNodeParams empty = {cudaGraphNodeTypeEmpty};
    int version;
    cudaGetDeviceProperties(&device, 0);
    cudaRuntimeGetVersion(&version);
    cudaGraphCreate(&graph, 0);
    cudaGraphAddEmptyNode(&first, graph, nullptr, 0);
#if CUDART_VERSION < 13000
    cudaMemPrefetchAsync(managed, 4, cudaCpuDeviceId, 0);
    cudaMemAdvise(managed, 4, cudaMemAdviseSetAccessedBy, 0);
    cudaGraphAddNode(&second, graph, &first, 1, &empty);
    cudaGraphAddDependencies(graph, &first, &second, 1);
#else
    cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeHost}, 0, 0);
    cudaMemAdvise(managed, 4, cudaMemAdviseSetAccessedBy, {cudaMemLocationTypeDevice, 0});
    cudaGraphAddNode(&second, graph, &first, nullptr, 1, &empty);
    cudaGraphAddDependencies(graph, &first, &second, nullptr, 1);
#endif
    printf("%s %d %d %zu %d\n", cudaGetErrorName(cudaGetLastError()),
           version / 1000 == CUDART_VERSION / 1000, device.major, device.sharedMemPerBlockOptin,
           device.clusterLaunch);
}

extern "C" int perform(const char *deed) {
    int *memory;
    cudaMallocManaged(&memory, sizeof *memory);
    if (!strcmp(deed, "sum"))
        sum();
    if (!strcmp(deed, "releases"))
        releases(memory);
    if (!strcmp(deed, "lack"))
        puts(cudaGetErrorName(cudaDestroyExternalMemory(nullptr)));
    if (!strcmp(deed, "race"))
        store<<<2, 64>>>(memory);
    if (!strcmp(deed, "fault"))
        store<<<1, 1>>>(memory + 1);
    if (!strcmp(deed, "hang"))
        *memory = 0, await<<<1, 1>>>(memory);
    if (!strcmp(deed, "count"))
        *memory = 0, count<<<3, 2>>>(memory);
    if (!strcmp(deed, "made")) {
        float *place;
        cudaMalloc(&place, 128 * sizeof *place);
        add<<<1, 1>>>(0);
        for (int zero : {128, 69, 0})
            divide<<<2, 64>>>(place, zero);
    }
    if (!strcmp(deed, "used"))
        *memory = -1, twice<<<1, 1>>>((float *)memory);
    if (!strcmp(deed, "crowd"))
        store<<<INT32_MAX, 1024>>>(memory);
    cudaDeviceSynchronize();
    return fflush(stdout);
}

int main(int, char **words) {
    return perform(words[1]);
}
