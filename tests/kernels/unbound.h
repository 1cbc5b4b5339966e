// Templates that nothing instantiates, so that no debug info names this file.
#pragma once

template <class T, int N = 4> __global__ void unused(T *data) {
    data[threadIdx.x] += N; // UNUSED
}

template <class T> struct Box {
    T value;
    __device__ T doubled() const {
        return value * 2; // MEMBER
    }
};
