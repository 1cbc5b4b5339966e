// __CUDA_ARCH__ is defined for the device's code alone.
#include "check.h"

#ifdef __CUDA_ARCH__
#define SIDE __CUDA_ARCH__
#define ANNOTATED __host__ __device__
#else
#define SIDE 0
#define ANNOTATED
#endif

#if __CUDA_ARCH__ >= 600
constexpr int modern = 1;
__device__ int generation() {
    return modern;
}
#else
__device__ int generation() {
    return 0;
}
#endif

ANNOTATED int either() {
    return SIDE;
}

#ifdef __CUDA_ARCH__
__device__ int twins(int base) {
    return base + 1;
}
#else
int twins(int base) {
    return base + 2;
}
#endif

template <class T> struct holder {
    T value;
    __host__ __device__ holder() : value{1} {
#ifndef __CUDA_ARCH__
        asm("nop");
        value = 2;
#endif
    }
#ifdef __CUDA_ARCH__
    __device__ T get() const {
        return value;
    }
#endif
};

__host__ __device__ constexpr int folded() {
    return SIDE ? 5 : 5;
}
static_assert(folded() == 5, "");

__global__ void __launch_bounds__(SIDE ? 64 : 32) ask(int *out, int question) {
#if __CUDA_ARCH__ >= 700
    __shared__ int answers[4];
    answers[0] = SIDE; // DEVICE
    answers[1] = either();
    answers[2] = generation() * twins(0);
    answers[3] = holder<int>().get();
    *out = answers[question];
#endif
}

template <class F> __global__ void apply(int *out, F f) {
    *out = f();
}

int main() {
    int *out = new_answer();
    CHECK(SIDE, 0);
    CHECK(either(), 0);
    CHECK(twins(0), 2);
    CHECK(holder<int>().value, 2);
    GIVES(EXPECTED, ask<<<1, 1>>>(out, 0));
    GIVES(EXPECTED, ask<<<1, 1>>>(out, 1));
    GIVES(1, ask<<<1, 1>>>(out, 2));
    GIVES(1, ask<<<1, 1>>>(out, 3));
    GIVES(EXPECTED, apply<<<1, 1>>>(out, [] __device__() { return SIDE; }));
    auto both = [] __host__ __device__() { return SIDE; };
    GIVES(EXPECTED, apply<<<1, 1>>>(out, both));
    CHECK(both(), 0);
    CHECK(__builtin_LINE(), __LINE__);
    return finish();
}
