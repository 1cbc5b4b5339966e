__device__ int calls;

__device__ __forceinline__ float square(float x) {
    return x * x;
}

__device__ __forceinline__ float norm(float x, float y) {
    return square(x) + 1 / y;
}

extern "C" __global__ void scale(float *out, const float *in) {
    __shared__ float row[32];
    row[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = norm(row[0], row[1]);
}

extern "C" __global__ void count() {
    int steps[4];
    for (int i = 0; i < calls; i++)
        steps[i % 4] = i;
    atomicAdd(&calls, steps[calls % 4]);
}
