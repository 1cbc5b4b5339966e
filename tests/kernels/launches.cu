// The ways a host launches a kernel. Built with -DLIBRARY, it is the library that the program
// opens.
#include "common.h"
#include <dlfcn.h>

#ifdef LIBRARY

__global__ void scatter(float3 *out) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    float3 point = make_float3(gid, 2 * gid, -1);
    out[gid] = point; // LIBRARY_STORE
}

// Its shared memory leaves room for one tile on each SM, so the grid takes several waves.
extern "C" void run_library() {
    cudaFuncSetAttribute(scatter, cudaFuncAttributeMaxDynamicSharedMemorySize, 120000);
    scatter<<<400, 40, 120000>>>(device_zeros<float3>(400 * 40));
}

#else

__global__ void fill(int *out, int value) {
    int t = threadIdx.x; // FILL_START
    out[t] = value;
}

void wrapper(int *out) {
    fill<<<2, 32>>>(out, 3);
}

int main(int argc, char **argv) {
    int *out = device_zeros<int>(32), two = 2;
    void *arguments[] = {&out, &two}; // NO_LAUNCH
    fill<<<2, 32>>>(out, 1);          // CHEVRONS
    cudaDeviceSynchronize();
    cudaLaunchKernel((void *)fill, 2, 32, arguments, 0, nullptr); // BY_CALL
    cudaDeviceSynchronize();
    wrapper(out); // BY_WRAPPER
    cudaDeviceSynchronize();
    fill<<<2, 4096>>>(out, 4); // TOO_LARGE
    cudaGetLastError();
    if (argc > 1)
        ((void (*)())dlsym(dlopen(argv[1], RTLD_NOW), "run_library"))();
    return finish();
}

#endif
