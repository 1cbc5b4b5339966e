// What is compared with and without gates. It is never run.

#define KERNEL extern "C" __global__ void

KERNEL works(float *data, int count) {
#pragma unroll 1
    for (int i = 0; i < count; i++)
        data[i] += 1;
}

KERNEL polls(volatile int *flag) {
    while (*flag != threadIdx.x) {
    }
}

KERNEL locks(int *lock) {
    while (atomicExch(lock, 1)) {
    }
}

KERNEL waits(long long ticks) {
    for (long long start = clock64(); clock64() - start < ticks;) {
    }
}

KERNEL never_leaves(int *out) {
    for (;;)
        *out = threadIdx.x;
}

KERNEL forgets_to_count(float *data, int count, int step) {
    for (int i = threadIdx.x; i < count;) {
        data[i] = data[i] * step;
        if (step > 2)
            data[0] = 1;
    }
}

KERNEL traps(int *out) {
    if (*out)
        __trap();
}

KERNEL branches(int *out) {
    int value = out[threadIdx.x];
    if (value & 1)
        value = value * 3;
    else
        value = value >> 1;
    __syncthreads();
    out[threadIdx.x] = value;
}
