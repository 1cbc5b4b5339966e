// One kernel, launched 80 times in four ways. At a stop, its launch's number is gridDim.x - TILES +
// *counter, which owes nothing to Tilescope's own count.
#include "common.h"

const int TILES = 4000, THREADS = 256, EACH_WAY = 20;

__device__ __noinline__ int scaled(int value) {
    return 3 * value; // CALLED
}

extern "C" __global__ void counted(int *out, const int *counter, int given) {
    int launch = gridDim.x - TILES + *counter; // FIRST
    int gid = blockIdx.x * THREADS + threadIdx.x;
    float area = launch == 7 && gid == 3000 * THREADS + 9 ? -1.0f : gid;
    float side = sqrtf(area); // ROOT
    int sum = scaled(launch);
    for (int pass = 0; pass < 3; pass++)
        sum += pass * gid;           // LOOP
    out[gid] = sum + (side < given); // STORE
}

__global__ void advance(int *counter, int by) {
    *counter += by; // ADVANCE
}

static int *out, *counter;

static void replay(int kernels_in_graph, cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int node = 0; node < kernels_in_graph; node++) {
        counted<<<TILES, THREADS, 0, stream>>>(out, counter, -1);
        advance<<<1, 1, 0, stream>>>(counter, 1);
    }
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph);
    for (int round = 0; round < EACH_WAY / kernels_in_graph; round++)
        cudaGraphLaunch(ready, stream);
}

int main() {
    cudaStream_t streams[3];
    out = device_zeros<int>((TILES + 2 * EACH_WAY) * THREADS);
    counter = device_zeros<int>(1);
    printf("COUNTER %p\n", counter);
    fflush(stdout);
    for (cudaStream_t &stream : streams)
        cudaStreamCreate(&stream);
    for (int launch = 0; launch < 2 * EACH_WAY; launch++) {
        cudaStream_t stream = launch < EACH_WAY ? 0 : streams[launch % 3];
        counted<<<TILES + launch, THREADS, 0, stream>>>(out, counter, -launch);
    }
    advance<<<1, 1>>>(counter, 2 * EACH_WAY);
    replay(1, streams[0]);
    replay(2, streams[0]);
    static int host[TILES * THREADS];
    cudaError_t status = cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    int bad = 0;
    for (int gid = 0; gid < TILES * THREADS; gid++)
        bad += host[gid] != 3 * (4 * EACH_WAY - 1) + 3 * gid;
    printf("RESULT %s bad=%d\n", cudaGetErrorString(status), bad);
    fflush(stdout);
    return 0;
}
