// Calls that a step cannot tell from the code alone: recursive ones, and one through a pointer.
#include <cstdio>

__device__ int total(int n) {
    if (n == 0)
        return 0;
    int rest = total(n - 1); // RECURSES
    return rest + n;         // RETURNED
}

__device__ int twice(int x) {
    int y = 2 * x; // TWICE
    return y;
}

__device__ int thrice(int x) {
    int y = 3 * x; // THRICE
    return y;
}

__device__ int (*choices[])(int) = {twice, thrice};

__global__ void calls(int *out) {
    int t = threadIdx.x; // START
    int sum = total(4);
    int (*chosen)(int) = choices[t / 32];
    sum = chosen(sum); // POINTER
    out[t] = sum;      // STORE
}

int main() {
    int *out;
    cudaMallocManaged(&out, 64 * sizeof *out);
    calls<<<1, 64>>>(out);
    cudaDeviceSynchronize();
    printf("RESULT %d %d\n", out[0], out[63]);
}
