// A tiled product of matrices, a reduction, an addition and a strided loop, for speed.py. The
// arguments are the kernel's name and N, for N * N elements. It prints the first of the result.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int T = 16;

__global__ void product(const float *a, const float *b, float *c, int n) {
    __shared__ float sa[T][T], sb[T][T];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * T + ty, col = blockIdx.x * T + tx;
    float sum = 0;
    for (int k0 = 0; k0 < n; k0 += T) {
        sa[ty][tx] = a[row * n + k0 + tx];
        sb[ty][tx] = b[(k0 + ty) * n + col];
        __syncthreads();
        for (int k = 0; k < T; k++)
            sum += sa[ty][k] * sb[k][tx];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

__global__ void reduce(const float *a, float *c) {
    __shared__ float s[256];
    int t = threadIdx.x;
    s[t] = a[blockIdx.x * 256 + t];
    __syncthreads();
    for (int d = 128; d; d /= 2) {
        if (t < d)
            s[t] += s[t + d];
        __syncthreads();
    }
    if (!t)
        c[blockIdx.x] = s[0];
}

__global__ void add(const float *a, const float *b, float *c) {
    int i = blockIdx.x * 256 + threadIdx.x;
    c[i] = a[i] + b[i];
}

__global__ void stride(const unsigned char *a, unsigned char *c, size_t bytes) {
    for (size_t i = blockIdx.x * 256 + threadIdx.x; i < bytes; i += gridDim.x * 256)
        c[i] = a[i];
}

int main(int, char **arguments) {
    std::string kernel = arguments[1];
    int n = atoi(arguments[2]);
    size_t count = (size_t)n * n, bytes = count * sizeof(float);
    std::vector<float> ones(count, 1.f);
    float *a, *b, *c, first;
    cudaMalloc(&a, bytes);
    cudaMalloc(&b, bytes);
    cudaMalloc(&c, bytes);
    cudaMemcpy(a, ones.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(b, ones.data(), bytes, cudaMemcpyHostToDevice);
    if (kernel == "product")
        product<<<dim3(n / T, n / T), dim3(T, T)>>>(a, b, c, n);
    else if (kernel == "reduce")
        reduce<<<count / 256, 256>>>(a, c);
    else if (kernel == "add")
        add<<<count / 256, 256>>>(a, b, c);
    else
        stride<<<64, 256>>>((unsigned char *)a, (unsigned char *)c, bytes);
    cudaMemcpy(&first, c, sizeof first, cudaMemcpyDeviceToHost);
    printf("%g\n", first);
}
