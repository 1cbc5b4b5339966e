// The groups that a thread is in without asking: its block, and its grid.
#pragma once

#include "arrivals.h"

extern "C" unsigned __ts_thread_rank();
extern "C" bool __ts_is_cooperative();

// A thread that waits in one of these is seen on its caller's line, which g++ cannot arrange.
#ifdef __clang__
#define __TS_GROUP __TS_SEAMLESS
#else
#define __TS_GROUP __device__ inline
#endif

namespace cooperative_groups {

class thread_group {
  public:
    enum __kind { __lanes, __warps, __block, __grid };

    __kind __what;
    unsigned __mask; // Of its lanes in the warp, if it is no wider.
    unsigned long long __size, __rank;
    __ts_arrivals *__arrivals; // If it is several warps.

    __TS_GROUP thread_group(__kind what, unsigned long long size, unsigned long long rank,
                            unsigned mask = ~0u)
        : __what(what), __mask(mask), __size(size), __rank(rank), __arrivals(nullptr) {}

    __TS_GROUP unsigned long long size() const {
        return __size;
    }
    __TS_GROUP unsigned long long num_threads() const {
        return __size;
    }
    __TS_GROUP unsigned long long thread_rank() const {
        return __rank;
    }

    __TS_GROUP void sync() const {
        if (__what == __lanes)
            __syncwarp(__mask);
        else if (__what == __warps)
            __arrivals->wait(__arrivals->arrive());
        else if (__what == __block)
            __syncthreads();
        else
            __ts_grid_sync();
    }
};

// CUDA needs this scratch space on older GPUs.
template <unsigned MostThreads = 1024> struct block_tile_memory { char __unused; };

class thread_block : public thread_group {
  public:
    struct arrival_token {};

    __TS_GROUP thread_block() : thread_group(__block, size(), thread_rank()) {}

    static void sync() __asm__("__ts_barrier");
    __TS_GROUP arrival_token barrier_arrive() const {
        return {};
    }
    __TS_GROUP void barrier_wait(arrival_token &&) const {
        sync();
    }
    __TS_GROUP static unsigned thread_rank() {
        return __ts_thread_rank();
    }
    __TS_GROUP static unsigned size() {
        return blockDim.x * blockDim.y * blockDim.z;
    }
    __TS_GROUP static unsigned num_threads() {
        return size();
    }
    __TS_GROUP static dim3 group_index() {
        return blockIdx;
    }
    __TS_GROUP static dim3 thread_index() {
        return threadIdx;
    }
    __TS_GROUP static dim3 group_dim() {
        return blockDim;
    }
    __TS_GROUP static dim3 dim_threads() {
        return blockDim;
    }
};

class grid_group : public thread_group {
  public:
    struct arrival_token {};

    __TS_GROUP grid_group() : thread_group(__grid, size(), thread_rank()) {}

    static void sync() __asm__("__ts_barrier_grid");
    __TS_GROUP arrival_token barrier_arrive() const {
        return {};
    }
    __TS_GROUP void barrier_wait(arrival_token &&) const {
        sync();
    }
    __TS_GROUP static bool is_valid() {
        return __ts_is_cooperative();
    }
    __TS_GROUP static unsigned long long num_blocks() {
        return 1ull * gridDim.x * gridDim.y * gridDim.z;
    }
    __TS_GROUP static unsigned long long block_rank() {
        return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    __TS_GROUP static unsigned long long thread_rank() {
        return block_rank() * thread_block::size() + __ts_thread_rank();
    }
    __TS_GROUP static unsigned long long size() {
        return num_blocks() * thread_block::size();
    }
    __TS_GROUP static unsigned long long num_threads() {
        return size();
    }
    __TS_GROUP static dim3 block_index() {
        return blockIdx;
    }
    __TS_GROUP static dim3 group_dim() {
        return gridDim;
    }
    __TS_GROUP static dim3 dim_blocks() {
        return gridDim;
    }
    __TS_GROUP static dim3 dim_threads() {
        return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
    }
    __TS_GROUP static dim3 thread_index() {
        return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
    }
};

__TS_GROUP thread_block this_thread_block() {
    return thread_block();
}

template <unsigned MostThreads>
__TS_GROUP thread_block this_thread_block(block_tile_memory<MostThreads> &) {
    return thread_block();
}

__TS_GROUP grid_group this_grid() {
    return grid_group();
}

void sync(const thread_block &) __asm__("__ts_barrier");
void sync(const grid_group &) __asm__("__ts_barrier_grid");

template <class Group> __TS_GROUP void sync(const Group &group) {
    group.sync();
}

template <class Group> __TS_GROUP void synchronize(const Group &group) {
    group.sync();
}

template <class Group>
__TS_GROUP auto thread_rank(const Group &group) -> decltype(group.thread_rank()) {
    return group.thread_rank();
}

template <class Group> __TS_GROUP auto group_size(const Group &group) -> decltype(group.size()) {
    return group.size();
}

} // namespace cooperative_groups
