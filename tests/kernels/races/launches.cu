// What the host does between kernels, and a barrier of the whole grid.
#include <cooperative_groups.h>
#include <cstring>
#include <initializer_list>

__global__ void fill(int *out) {
    out[blockIdx.x] = 1; // fill
}

__global__ void mirror(const int *in, int *out) {
    out[blockIdx.x] = in[gridDim.x - 1 - blockIdx.x]; // mirror
}

__global__ void in_place(int *out, bool mended) {
    out[blockIdx.x] = 1; // in_place 1
    if (mended)
        cooperative_groups::this_grid().sync();
    out[8 + blockIdx.x] = out[gridDim.x - 1 - blockIdx.x]; // in_place 2
}

int main(int argc, char **argv) {
    bool mended = !strcmp(argv[1], "mended");
    int *a, *b, *c, *managed, host[8] = {};
    for (int **each : {&a, &b, &c})
        cudaMalloc(each, 1 << 16);
    cudaMallocManaged(&managed, sizeof host);
    memcpy(managed, host, sizeof host);
    mirror<<<8, 1>>>(managed, c);
    fill<<<mended ? 7 : 6, 1>>>(a + 1020);
    cudaMemcpy(a + 1027, host, sizeof(int), cudaMemcpyHostToDevice);
    cudaMemcpy(b, a + 1020, sizeof host, cudaMemcpyDeviceToDevice);
    mirror<<<8, 1>>>(b, c);
    mirror<<<8, 1>>>(c, b);
    void *arguments[] = {&c, &mended};
    cudaLaunchCooperativeKernel((void *)in_place, 4, 1, arguments);
    return cudaDeviceSynchronize();
}
