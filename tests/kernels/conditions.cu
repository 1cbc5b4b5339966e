// Every kind of home that a gate may read a variable from. Tests launch its PTX in one tile of 32.
#include <cuda_fp16.h>

namespace limits {
__device__ int most = -9;
}
enum class Side : short { LEFT = -3, RIGHT };
struct Link {
    const Link *next;
    int number;
};
struct Sizes {
    short rows[4];
    double scale;
};
struct Counter : Link {
    unsigned low : 3;
    int across : 17;
    __device__ __noinline__ int add(int &step, float x) {
        int sum = number + step;
        return sum + low + x; // IN_METHOD
    }
};

__constant__ int primes[4] = {2, 3, 5, 7};
extern __shared__ int spill[];
__shared__ int unused_here[8];

__device__ __forceinline__ int twice(int t) {
    int doubled = 2 * t;
    return doubled + 1; // INLINED
}

extern "C" __global__ void homes(int *out, /* not, this */ float scale, Sizes sizes,
                                 unsigned count) {
    __shared__ float grid[4][8];
    constexpr int WIDTH = 8;
    int t = threadIdx.x;
    int row = t * 3;
    int slot = (count == 7 && row == 9) ? 100 : row;
    int local[4] = {t, t + 1, t + 2, primes[t & 3]};
    int *mine = &out[t], *nowhere = nullptr, *in_local = &local[1];
    float *in_shared = &grid[t / WIDTH][t % WIDTH];
    Side side = t & 1 ? Side::LEFT : Side::RIGHT;
    __half2 pair = __floats2half2_rn(t, -t);
    Link last = {nullptr, 70};
    Counter counter;
    counter.next = &last, counter.number = 5 * t, counter.low = t, counter.across = -t;
    *in_shared = t * scale;
    *mine = 1000 + t;
    spill[t] = -t;
    __syncthreads();
    int later = counter.add(local[2], scale); // READY
    for (int i = 0; i < 2; i++) {
        int inner = twice(t + 10); // IN_LOOP
        later += inner;
    }
    *mine = later + slot + *in_local + (nowhere != nullptr) + (int)side + __low2float(pair) +
            sizes.rows[t & 3] + limits::most;
}

__global__ void other(int *out, int step) {
    unused_here[threadIdx.x] = step; // IN_OTHER
    out[0] = unused_here[0];
}
