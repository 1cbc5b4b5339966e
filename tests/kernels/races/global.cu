// Races in global memory, and the hazards that are not races.
#include "cases.h"

__device__ int total, lock, ready, data[8];
__device__ unsigned tickets;

__global__ void across_tiles(int *out, bool mended) {
    out[mended ? blockIdx.x : 5] = blockIdx.x + 1; // across_tiles 1 2
}

// More tiles than are resident, so the first has long gone.
__global__ void far_tiles(int *out, bool mended) {
    if (blockIdx.x == 0)
        out[0] = 1; // far_tiles 1
    __syncthreads();
    if (blockIdx.x == (mended ? 0 : gridDim.x - 1))
        out[1] = out[0]; // far_tiles 2
}

__global__ void within_tile(int *out, bool mended) {
    int t = threadIdx.x;
    out[t] = t; // within_tile 1
    if (mended)
        __syncthreads();
    out[64 + t] = out[63 - t]; // within_tile 2
}

// The tile's own readers come last, and must not hide the other tile's.
__global__ void many_readers(int *out, bool mended) {
    int seen = out[mended ? blockIdx.x : 0]; // many_readers 1
    __syncthreads();
    if (blockIdx.x == 1 && threadIdx.x == 0)
        out[mended ? blockIdx.x : 0] = seen + 1; // many_readers 2
}

__global__ void hand_off(int *out, bool mended) {
    if (blockIdx.x == 1) {
        data[2] = 42; // hand_off 1
        if (mended)
            __threadfence();
        *(volatile int *)&ready = 1;
    } else {
        while (!*(volatile int *)&ready) {
        }
        __threadfence();
        out[0] = data[2]; // hand_off 2
    }
}

__global__ void late_write(int *out, bool mended) {
    if (blockIdx.x == 0) {
        if (mended)
            out[1] = 1;
        __threadfence();
        if (!mended)
            out[1] = 1; // late_write 1
        atomicExch(out, 1);
    } else {
        while (!atomicAdd(out, 0)) {
        }
        __threadfence();
        out[2] = out[1]; // late_write 2
    }
}

__global__ void narrow_fence(int *out, bool mended) {
    if (blockIdx.x == 0) {
        out[1] = 1; // narrow_fence 1
        mended ? __threadfence() : __threadfence_block();
        atomicExch(out, 1);
    } else {
        while (!atomicAdd(out, 0)) {
        }
        __threadfence();
        out[2] = out[1]; // narrow_fence 2
    }
}

__global__ void fence_in_tile(int *out, bool mended) {
    __shared__ volatile int flag;
    if (threadIdx.x == 0)
        flag = 0;
    __syncthreads();
    if (threadIdx.x == 32) {
        __threadfence_block();
        out[0] = 1; // fence_in_tile 1
        if (mended)
            __threadfence_block();
        flag = 1;
    } else if (threadIdx.x == 0) {
        while (!flag) {
        }
        __threadfence_block();
        out[1] = out[0]; // fence_in_tile 2
    }
}

// Enough threads that the detector's clocks are collected on the way.
__global__ void spin_lock(int *out, bool mended) {
    int *mine = &out[mended || blockIdx.x < gridDim.x - 1 ? 1 : 2];
    while (atomicCAS(mine, 0, 1)) {
    }
    __threadfence();
    out[0]++; // spin_lock 1 2
    __threadfence();
    atomicExch(mine, 0);
}

// The last tile to take a ticket reads what all threads of all tiles wrote.
__global__ void last_tile(int *out, bool mended) {
    __shared__ bool is_last;
    out[1 + blockIdx.x * blockDim.x + threadIdx.x] = 1; // last_tile 1
    if (mended || threadIdx.x != 5)
        __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        is_last = atomicInc(&tickets, gridDim.x) == gridDim.x - 1;
    __syncthreads();
    if (!is_last)
        return;
    __threadfence();
    for (unsigned i = threadIdx.x; i < gridDim.x * blockDim.x; i += blockDim.x)
        atomicAdd(out, out[1 + i]); // last_tile 2
    if (threadIdx.x == 1)
        tickets = 0;
}

// Each tile hears of the first only through all those between.
__global__ void chain(int *out, bool mended) {
    volatile int *done = out + 1;
    if (blockIdx.x == 0)
        out[0] = 1; // chain 1
    else if (mended || blockIdx.x != 100)
        while (!done[blockIdx.x - 1]) {
        }
    __threadfence();
    if (blockIdx.x == gridDim.x - 1)
        total = out[0]; // chain 2
    __threadfence();
    done[blockIdx.x] = 1;
}

__global__ void late_zero(int *out, bool mended) {
    if (threadIdx.x == 0)
        total = 0; // late_zero 1
    if (mended)
        __syncthreads();
    atomicAdd(&total, 1); // late_zero 2
}

__global__ void early_total(int *out, bool mended) {
    atomicAdd(out, 1); // early_total 1
    if (mended)
        __syncthreads();
    if (threadIdx.x == blockDim.x - 1)
        out[1] = out[0]; // early_total 2
}

__global__ void tile_atomic(int *out, bool mended) {
    atomicAdd_block(&out[mended ? blockIdx.x : 0], 1); // tile_atomic 1 2
}

__global__ void swap_loop(int *out, bool mended) {
    int seen = out[0], guess;
    do
        guess = seen;
    while ((seen = atomicCAS(out, guess, guess + 2)) != guess);
    if (!mended)
        out[1] = threadIdx.x; // swap_loop 1 2
}

__global__ void shuffle(int *out, bool mended) {
    int t = threadIdx.x;
    out[t] = t; // shuffle 1
    int other = __shfl_xor_sync(~0u, t, 1);
    if (mended)
        __syncwarp();
    out[32 + t] = out[other]; // shuffle 2
}

// Every tile but one has written it, in the same place.
__global__ void unwritten_shared(int *out, bool mended) {
    __shared__ int s[32];
    if (mended || threadIdx.x != 9 || blockIdx.x != 90)
        s[threadIdx.x] = 1;
    __syncthreads();
    atomicAdd(out, s[31 - threadIdx.x]); // unwritten_shared 2
}

// The planes of a stencil roll on before all have been written.
__global__ void unwritten_plane(int *out, bool mended) {
    __shared__ int s[3 * 32];
    int i = 32 + threadIdx.x;
    for (int k = 0; k < 5; k++) {
        s[i - 32] = s[i];
        s[i] = s[i + 32];
        s[i + 32] = 0xa5a5a5a5;
        __syncthreads();
        if (k > mended)
            atomicAdd(out, s[31 - threadIdx.x]); // unwritten_plane 2
        __syncthreads();
    }
}

__global__ void unwritten_byte(int *out, bool mended) {
    char *bytes = (char *)&out[WORDS / 2];
    for (int i = 0; i < (mended ? 4 : 3); i++)
        bytes[i] = 1;
    out[0] = out[WORDS / 2]; // unwritten_byte 2
}

struct Padded {
    char tag;
    double value;
};

__device__ Padded padded(double value) {
    return {1, value};
}

__global__ void unwritten_struct(int *out, bool mended) {
    __shared__ Padded s[3];
    Padded *far = (Padded *)&out[WORDS / 2];
    s[0].tag = s[0].value = 1;
    s[1] = far[0] = padded(2);
    far[1] = padded(0);
    Padded a = s[0], b = s[1];
    Padded c = s[mended ? 0 : 2]; // unwritten_struct 2
    out[0] = a.tag + b.tag + c.tag + far[1].value;
}

extern __shared__ char raw[];

__global__ void two_names(int *out, bool mended) {
    extern __shared__ int words[];
    words[mended ? threadIdx.x : 3] = 1; // two_names 1 2
}

__global__ void two_barriers(int *out, bool mended) {
    if (mended ? blockIdx.x == 0 : threadIdx.x < 32)
        __syncthreads(); // two_barriers 1
    else
        __syncthreads(); // two_barriers 2
}

__global__ void skipped_barrier(int *out, bool mended) {
    if (mended && threadIdx.x >= 16) {
        out[threadIdx.x] = 0;
        return;
    }
    if (threadIdx.x < 16)
        __syncthreads();  // skipped_barrier 2
    out[threadIdx.x] = 1; // skipped_barrier 1
}

__global__ void uneven_loop(int *out, bool mended) {
    for (int step = 32; step; step /= 2) {
        if (mended && threadIdx.x >= step)
            return;
        if (threadIdx.x >= step)
            break;
        __syncthreads(); // uneven_loop 2
        out[threadIdx.x]++;
    }
    out[64 + threadIdx.x] = 1; // uneven_loop 1
}

__global__ void same_value(int *out, bool mended) {
    int2 *pairs = (int2 *)out;
    if (threadIdx.x == 0)
        pairs[1].y = 4;
    __syncthreads();
    out[0] = 1;
    if (threadIdx.x == 0)
        pairs[2] = pairs[1]; // same_value 1
    if (threadIdx.x == 40)
        pairs[2] = pairs[mended ? 1 : 3]; // same_value 2
}

int main(int argc, char **argv) {
    const Case cases[] = {
        CASE(across_tiles, 3, 1),
        CASE(far_tiles, 500, 1),
        CASE(within_tile, 1, 64),
        CASE(many_readers, 2, 64),
        CASE(hand_off, 2, 1),
        CASE(late_write, 2, 1),
        CASE(narrow_fence, 2, 1),
        CASE(fence_in_tile, 1, 64),
        CASE(spin_lock, 500, 16),
        CASE(last_tile, 100, 64),
        CASE(chain, 200, 1),
        CASE(late_zero, 1, 64),
        CASE(early_total, 1, 64),
        CASE(tile_atomic, 2, 32),
        CASE(swap_loop, 2, 32),
        CASE(shuffle, 1, 32),
        CASE(unwritten_shared, 99, 32),
        CASE(unwritten_plane, 3, 32),
        CASE(unwritten_byte, 1, 1),
        CASE(unwritten_struct, 1, 1),
        CASE(two_barriers, 2, 64),
        CASE(skipped_barrier, 1, 64),
        CASE(uneven_loop, 1, 32),
        CASE(same_value, 1, 64),
        CASE(two_names, 1, 8, 32),
    };
    return run_cases(argc, argv, cases);
}
