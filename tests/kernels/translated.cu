// What a debugger must get right in code that was translated from PTX. Name one scenario.
#include <csignal>
#include <cstring>
#include <pthread.h>
#include <unistd.h>

struct Pair {
    int whole;
    float part;
};

struct Large {
    double values[3];
};

namespace totals {
__device__ int count[4];
}

__device__ __noinline__ Pair split(float value, int more) {
    return {(int)value + more, value - (int)value}; // SPLIT
}

__device__ __noinline__ Large widen(Pair pair) {
    return {{(double)pair.whole, pair.part, 9}};
}

__device__ __forceinline__ int triple(int value) {
    return value * 3 + threadIdx.y; // TRIPLE
}

template <typename T, int N> __global__ void variables(T *out, int rounds) {
    __shared__ T s[N];
    int t = threadIdx.x; // FIRST
    int row = blockIdx.x;
    int slot = (rounds == 3 && row == 1) ? 100 : row;
    int odd_only;
    if (t & 1)
        odd_only = t;
    T sum = 0; // CHOSEN
    for (int i = 0; i < rounds; i++)
        sum += triple(i + t); // LOOP
    s[t] = sum;
    __syncthreads();
    Pair pair = split(s[N - 1 - t] + 0.5f, slot); // CALL
    out[row * N + t] = widen(pair).values[0] + (t & 1 ? odd_only : 0);
} // END

__global__ void accesses(float *out) {
    int t = threadIdx.x;
    out[blockIdx.x * 8 + t] = t + 0.5f;  // STORE
    atomicAdd(&totals::count[t % 4], t); // ATOMIC
}

__global__ void floats(float *out, float zero) {
    int t = threadIdx.x;
    float quotient = (t - 5) / (t == 5 ? zero : 1);        // QUOTIENT
    float logarithm = logf(t == 6 ? zero : 2);             // LOGARITHM
    out[t] = quotient * 2 + logarithm + out[8 + t] * 4.0f; // USE
}

static volatile bool is_waiting;

static void *wait_for_signal(void *) {
    is_waiting = true;
    pause();
    return nullptr;
}

int main(int, char **words) {
    // The debugger must not count on a signal.
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGTRAP);
    sigdelset(&all, SIGILL);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    float *out;
    cudaMallocManaged(&out, 16 * sizeof *out);
    memset(out, 0, 16 * sizeof *out);
    if (!strcmp(words[1], "variables")) // ALLOCATED
        variables<float, 8><<<2, 8>>>(out, 3);
    if (!strcmp(words[1], "accesses"))
        accesses<<<2, 8>>>(out);
    if (!strcmp(words[1], "copies")) {
        float some[] = {0, 2.5f, 0};
        cudaMemcpy(out + 8, some, sizeof some, cudaMemcpyDefault); // COPY
        cudaMemcpy(out + 8, some, sizeof some, cudaMemcpyDefault);
        cudaMemset(out, 0, 9 * sizeof *out);
        cudaMemset(out, 0, 16 * sizeof *out); // MEMSET
    }
    if (!strcmp(words[1], "fault"))
        accesses<<<1, 8>>>(nullptr);
    if (!strcmp(words[1], "threads")) {
        pthread_t idle;
        pthread_create(&idle, nullptr, wait_for_signal, nullptr);
        while (!is_waiting)
            sched_yield();
        accesses<<<1, 8>>>(nullptr);
    }
    if (!strcmp(words[1], "floats")) {
        out[15] = __builtin_nanf("");
        floats<<<1, 8>>>(out, 0);
    }
    return cudaDeviceSynchronize() ? 255 : (int)out[0]; // RETURN
}
