// What catches are set on. Without a GPU it reserves addresses as the driver would, and gets as far
// as READY.
#include <cstdio>
#include <cuda_runtime.h>
#include <sys/mman.h>

struct Cell {
    int id;
    float weights[3];
};

__device__ int table[8][16];
namespace physics {
static __device__ Cell cells[4];
}
int host_table[16];

__global__ void scribble(int *counts) {
    counts[threadIdx.x] = table[1][threadIdx.x % 16]++;
    physics::cells[threadIdx.x % 4].weights[1] += 1;
}

int main(int argc, char **) {
    int *counts = nullptr, on_stack[4] = {argc};
    if (cudaMalloc(&counts, 4096))
        counts = (int *)mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    counts += argc;              // ALLOCATED
    scribble<<<1, 32>>>(counts); // READY
    return cudaDeviceSynchronize() && !on_stack[0] && host_table[0];
}
