// Names and types on which GDB and LLDB differ by themselves.
#include <cstdint>
#include <cstdio>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

enum Colour { RED, GREEN = 5, DARK = -2 };
enum class Side : unsigned char { LEFT, RIGHT = 200 };
typedef float real;
constexpr int WIDTH = 8;

struct Base {
    short first;
};

struct Packed : Base {
    int low : 3;
    unsigned high : 7;
    union {
        int whole;
        char bytes[4];
    };
};

namespace deep {
__device__ int counter = 11;

template <typename T, int N> struct Box {
    T content;
    __device__ T operator()(T added) const {
        T result = content * N + added;
        return result; // INSIDE
    }
};

template <typename T> __device__ T twice(const T &value) {
    return Box<T, 2>{value}(1);
}
} // namespace deep

namespace {
__device__ float hidden(float value) {
    return deep::twice(value);
}
} // namespace

template <typename T> __global__ void named(T *__restrict__ out) {
    __shared__ real grid[WIDTH][4];
    int t = threadIdx.x; // START
    int &same = t;
    uint32_t word = t * 3;
    Colour colour = t % 2 ? GREEN : DARK;
    Side side = t % 2 ? Side::LEFT : Side::RIGHT;
    Packed packed;
    packed.first = t, packed.low = -(t % 4), packed.high = 100 + t % 9, packed.whole = t;
    int *nowhere = nullptr;
    uchar2 pair = {(unsigned char)t, 200};
    float4 quad = {1.5f, (float)t, -3, 4};
    __half narrow = __float2half(t / 4.0f);
    __half2 halves = __floats2half2_rn(1.5f, t);
    __nv_bfloat16 brain = __float2bfloat16(-2.5f);
    cuComplex complex = make_cuComplex(t, -2);
    cudaError_t error = cudaErrorIllegalAddress;
    grid[t / 4][t % 4] = t;
    auto lambda = [&](int more) {
        return hidden(t + more + word); // LAMBDA
    };
    out[t] = lambda(1); // READY
}

__global__ void stuck() {
    if (threadIdx.x < 32)
        __syncthreads();
    else
        for (volatile int never = 0; !never;) {
        }
}

__global__ void endless(volatile unsigned *turns) {
    for (int turn = 0; turn < 1 << 24; turn++)
        turns[threadIdx.x] += 1; // ENDLESS
}

__global__ void racy(int *out) {
    __shared__ int cell;
    cell = threadIdx.x; // RACE
    out[threadIdx.x] = cell;
}

__global__ void wild(int *out) {
    out[threadIdx.x == 9 ? 64 : 0] = 1; // WILD
}

int main(int count, char **words) {
    float *out;
    cudaMalloc(&out, 256);
    switch (count > 1 ? words[1][0] : 'n') {
    case 's':
        stuck<<<1, 64>>>();
        break;
    case 'e':
        cudaMemset(out, 0, 256);
        endless<<<2, 32>>>((unsigned *)out);
        break;
    case 'r':
        racy<<<1, 64>>>((int *)out);
        break;
    case 'w':
        wild<<<1, 32>>>((int *)out);
        break;
    default:
        named<<<2, 32>>>(out);
    }
    printf("RESULT %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
