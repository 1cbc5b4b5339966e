// For `tilescope run`, on the mock driver. Two kernels have the names and shapes of those in dumps.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

__global__ void misaligned(char *, int *) {}
__global__ void missing_warps(int *) {}

__global__ void divide(float *out, float above, float below) {
    out[threadIdx.x] = above / below; // DIVISION
}

namespace {
template <class T, int N> __global__ void fill(T *out) {
    *out = N;
}
} // namespace

template <class T> void launch(T *out) {
    fill<T, 3><<<1, 1>>>(out); // TEMPLATE
}

float *allocate(size_t bytes) {
    float *memory;
    cudaMalloc(&memory, bytes); // ALLOCATION
    return memory;
}

__attribute__((noinline)) void step(const char *kernel, float *out) {
    if (!strcmp(kernel, "divide"))
        divide<<<4, 64>>>(out, 0, 0); // DIVIDE
    else if (!strcmp(kernel, "template"))
        launch(out);
    else if (!strcmp(kernel, "missing_warps"))
        missing_warps<<<2, 256>>>(nullptr); // MISSING_WARPS
    else
        misaligned<<<1, 32>>>((char *)out, nullptr); // MISALIGNED
}

int main(int argc, char **argv) {
    const char *habit = argc > 2 ? argv[2] : "";
    if (!strcmp(habit, "forks") && fork())
        return wait(nullptr) < 0;
    float *first = allocate(256), *second = allocate(4096); // ALLOCATIONS
    if (!strcmp(habit, "frees"))
        cudaFree(second); // EARLY_FREE
    for (int count = 0; count < 3; count++)
        step(argv[1], first); // WARM_UP
    for (int count = 0; count < 3; count++)
        step(argv[1], first); // LOOP
    printf("result: %d\n", cudaDeviceSynchronize());
    cudaFree(first);
    if (!strcmp(habit, "lingers"))
        sleep(60);
    return !strcmp(habit, "fails") ? 7 : 0;
}
