// One tile stops by itself, long before the last one begins.
#include "common.h"

__global__ void trap_early(int *out) {
    if (blockIdx.x == 600 && threadIdx.x == 0)
        __brkpt();
    out[blockIdx.x] = 1; // STORE
}

int main() {
    trap_early<<<1500, 1024>>>(device_zeros<int>(1500));
    return finish();
}
