// A barrier in memory, for groups that none of the hardware's barriers fits.
#pragma once

struct __ts_arrivals {
    unsigned expected, pending, phase;

    __device__ void reset(unsigned count) {
        expected = pending = count;
        phase = 0;
    }

    // Returns the phase to wait for the end of.
    __device__ unsigned arrive(unsigned count = 1) {
        unsigned current = atomicOr(&phase, 0);
        __threadfence();
        if (atomicSub(&pending, count) == count) {
            atomicExch(&pending, atomicOr(&expected, 0));
            __threadfence();
            atomicAdd(&phase, 1);
        }
        return current;
    }

    __device__ void drop() {
        atomicSub(&expected, 1);
        arrive();
    }

    __device__ void wait(unsigned ending) {
        while (atomicOr(&phase, 0) == ending) {
        }
    }
};
