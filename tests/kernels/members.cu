// C++ that a debugger reads in ways of its own: members, bases, references and wide integers.
#include <cmath>

namespace limits {
__device__ int most = -9;
}
enum class Side : short { LEFT = -3, RIGHT };
struct First {
    int first;
};
struct Second {
    int second;
};
struct Both : First, Second {
    static constexpr int ROWS = 6;
    unsigned low : 3;
    short pair[2];
    __int128 wide;
    __device__ __noinline__ int work(int &d, float x) {
        Side side = d < -1 ? Side::LEFT : Side::RIGHT;
        Second *base = this;
        __syncthreads();
        return d + low + isnan(x) + (int)side + base->second + limits::most + ROWS; // INSIDE
    }
};

__global__ void members(int *out) {
    int t = threadIdx.x, d = t - 3;
    Both both;
    both.first = 10, both.second = -20 - t, both.low = 1, both.wide = 5;
    both.pair[0] = 0, both.pair[1] = -7;
    __syncthreads(); // READY
    out[t] = both.work(d, t == 2 ? NAN : t);
}

int main() {
    int *out;
    cudaMalloc(&out, 4 * sizeof(int));
    members<<<1, 4>>>(out);
    return cudaDeviceSynchronize();
}
