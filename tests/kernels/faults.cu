// Kernels that fault. The argument names the one to run.
#include "common.h"

template <class T, int Rows, int Columns> struct Layout {};

template <class T, class Shape> struct TensorView {
    T *data;
    __device__ __forceinline__ void store(long index, T value) {
        data[index] = value; // STORE
    }
};

template <class View, class T> __device__ __forceinline__ void scatter(View view, int t, T value) {
    long index = blockIdx.x == 2 && (t == 37 || t == 41) ? 1l << 36 : t;
    view.store(index, value); // CALL_STORE
}

template <class T, int N> __device__ __forceinline__ void epilogue(T *out, int t) {
    TensorView<T, Layout<Layout<T, N, N>, 2 * N, 4 *N>> view = {out};
    scatter(view, t, T(t)); // CALL_SCATTER
}

__global__ void deep_inline(float *out, int *flag) {
    epilogue<float, 16>(out, threadIdx.x); // CALL_EPILOGUE
    WAIT_FOR(flag);
}

__global__ void misaligned(char *bytes, int *flag) {
    int offset = threadIdx.x * 4 + (threadIdx.x == 5);
    flag[1] = *(int *)(bytes + offset); // MISALIGNED
    WAIT_FOR(flag);
}

__global__ void past_shared(int stride, int *flag) {
    __shared__ int slots[64];
    slots[threadIdx.x * (threadIdx.x == 9 ? stride : 1)] = 1; // PAST_SHARED
    WAIT_FOR(flag);
    flag[1] = slots[stride & 63];
}

int main(int argc, char **argv) {
    int *flag = device_zeros<int>(2);
    if (chosen(argc, argv, "deep_inline"))
        deep_inline<<<4, 64>>>(device_zeros<float>(64), flag);
    if (chosen(argc, argv, "misaligned"))
        misaligned<<<1, 32>>>(device_zeros<char>(256), flag);
    if (chosen(argc, argv, "past_shared"))
        past_shared<<<1, 32>>>(5000, flag);
    return finish();
}
