// Every way to declare device memory.
#include "check.h"

struct point {
    int x, y;
    __device__ point() {}
};

__device__ int scalar = 3, pair[2] = {4, 5}, *pointer = pair;
static __constant__ float weights[2][3] = {{1, 2, 3}, {4, 5, 6}};
__device__ __managed__ int managed;
__device__ const int fixed[]{7, 8};
__device__ int declared = 9;
__device__ struct { int member; } unnamed = {10};
template <class T, int N = 2> __device__ T instances[N] = {1, 2};
namespace space {
__constant__ int inner = 11;
}
__device__ __noinline__ int twice(int value) {
    return 2 * value;
}
__device__ int (*function)(int) = twice;
__shared__ int everywhere[4];
extern __shared__ int spare[];
extern __shared__ int spare[];

__global__ void globals(int *out, int one) {
    instances<long>[one] += 10;
    managed = scalar + pointer[one] + weights[one][2] + fixed[one];
    *out = declared + unnamed.member + instances<long>[one] + instances<char, 3>[one] +
           space::inner + function(one);
}

__device__ __forceinline__ int ticket() {
    static int next = 5, step = 2;
    static const int table[] = {0, 1};
    return next += step * table[step / 2]; // TICKET
}

__global__ void tickets(int *out) {
    switch (threadIdx.x) {
    case 0:
        static int unused;
        *out = ticket() + unused;
    }
}

template <class T, int N> __global__ void shared(int *out) {
    __shared__ T a[N], b[2][N], c;
    static volatile __shared__ __align__(64) int flag;
    __shared__ alignas(32) char bytes[3];
    __shared__ point points[N];
    __shared__ union {
        int whole;
        char parts[4];
    } mixed;
    int t = threadIdx.x;
    a[t] = b[1][t] = points[t].x = everywhere[t] = blockIdx.x;
    if (!t)
        c = flag = bytes[0] = mixed.whole = blockIdx.x;
    __syncthreads();
    int misaligned = (size_t)&flag % 64 + (size_t)bytes % 32;
    if (t == 1)
        atomicAdd(out, (int)(a[0] + b[1][2] + c) + flag + bytes[0] + mixed.parts[0] + points[3].x +
                           everywhere[0] + misaligned);
}

template <class T> struct view {
    __device__ operator T *() {
        extern __shared__ __align__(16) unsigned char raw[];
        return (T *)raw;
    }
};

template <class T> __global__ void dynamic(int *out) {
    int t = threadIdx.x;
    spare[t] = 10 * t + blockIdx.x;
    __syncthreads();
    __shared__ int neighbour[2];
    neighbour[1] = 0; // BEFORE
    extern __shared__ T a[];
    extern __shared__ __align__(8) volatile int rows[][2];
    T *viewed = view<T>();
    if (!t && blockIdx.x == 1)
        *out = a[3] + rows[1][0] + viewed[1] + neighbour[1];
}

int main() {
    int *out = new_answer();
    GIVES(46, globals<<<1, 1>>>(out, 1));
    CHECK(managed, 22);
    GIVES(7, tickets<<<1, 1>>>(out));
    GIVES(9, tickets<<<1, 1>>>(out));
    GIVES(8 * 45 - 1, shared<float, 4><<<10, 4>>>(out));
    GIVES(8 * 3 - 1, shared<short, 8><<<3, 4>>>(out));
    GIVES(63, dynamic<int><<<3, 4, 16>>>(out));
    return finish();
}
