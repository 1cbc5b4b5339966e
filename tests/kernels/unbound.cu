// One place for each reason why a breakpoint stops no GPU thread.
#include "unbound.h"

namespace deep {

__device__ int twice(int value) {
    return value * 2; // CALLED
}

__global__ void __launch_bounds__(32) idle(int *data) {
    // COMMENT
    data[0] = twice(data[1]); // IDLE
}

} // namespace deep

template <class T> __global__ void busy(T *data, int count) {
    data[threadIdx.x] += 1; // BUSY
    if (count > 5)
        data[0] = 0; // UNREACHED
}

#if 0
__global__ void left_out(int *data) {
    data[0] = '}'; // LEFT_OUT
}
#endif

int main(int count, char **) {
    int *data = nullptr;
    cudaMalloc(&data, 32 * sizeof *data); // HOST
    if (count > 5)
        deep::idle<<<1, 32>>>(data);
    busy<<<1, 32>>>(data, count);
    cudaDeviceSynchronize();
    return 0; // END
}
