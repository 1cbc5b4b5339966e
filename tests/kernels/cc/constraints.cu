// Kernels that C++20 chooses among, and launches by address or from the device.
#include "check.h"

#include <concepts>

template <std::integral T> __global__ void kind(int *out, T) {
    *out = 1;
}
// clang-format off
template <class T> requires std::floating_point<T> __global__ void kind(int *out, T) {
    *out = 2;
}
// clang-format on
template <auto N> __global__ auto constant(int out[], int (*)(int) = nullptr) -> void {
    *out = N;
}
template <class T> __global__ void store(int *out, T value) {
    *out = value;
}

template <class T> __global__ void recurse(T *out, int depth = 3) {
    *out += 2;
    if (depth)
        recurse<<<1, 1>>>(out, depth - 1);
}

int main() {
    int *out = new_answer();
    GIVES(1, kind<<<1, 1>>>(out, 1));
    GIVES(2, kind<<<1, 1>>>(out, 1.0));
    GIVES('a', constant<'a'><<<1, 1>>>(out));
    GIVES(7, recurse<<<1, 1>>>(out));
    double value = 5;
    void *arguments[] = {&out, &value};
    GIVES(5, cudaLaunchKernel((void *)store<double>, 1, 1, arguments, 0, 0));
    return finish();
}
