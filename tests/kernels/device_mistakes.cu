// Device 1 touches what is device 0's. The argument says what.
#include <cstdio>
#include <string>

__device__ int total;

__global__ void increment(int *count) {
    int *place = count ? count : &total;
    *place = *place + 1;
}

int main(int, char **argv) {
    std::string mistake = argv[1];
    int *count = nullptr;
    if (mistake == "peer")
        cudaMalloc(&count, sizeof *count);
    if (mistake == "pool") {
        cudaMemPool_t pool;
        cudaMemAccessDesc reading = {{cudaMemLocationTypeDevice, 1}, cudaMemAccessFlagsProtRead};
        cudaMallocAsync(&count, sizeof *count, nullptr);
        cudaDeviceGetDefaultMemPool(&pool, 0);
        cudaMemPoolSetAccess(pool, &reading, 1);
    }
    for (int device = 0; device < 2; device++) {
        cudaSetDevice(device);
        increment<<<1, 1>>>(count);
        puts(cudaGetErrorName(cudaDeviceSynchronize()));
    }
}
