#include "cases.h"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;

template <class Group> __device__ void check_collectives(const Group &group, int size, int rank) {
    assert(group.size() == size && group.thread_rank() == rank);
    assert(cg::reduce(group, rank, cg::plus<int>()) == size * (size - 1) / 2);
    assert(cg::reduce(group, rank * 0.5, cg::greater<double>()) == (size - 1) * 0.5);
    assert(cg::inclusive_scan(group, rank) == rank * (rank + 1) / 2);
    assert(cg::exclusive_scan(group, rank + 1) == rank * (rank + 1) / 2);
    assert(group.shfl(make_int2(0, rank), size / 2).y == size / 2);
    assert(group.any(rank == size - 1) && !group.all(rank));
}

template <int Size, class Parent> __device__ void check_tile(const Parent &parent) {
    auto tile = cg::tiled_partition<Size>(parent);
    check_collectives(tile, Size, parent.thread_rank() % Size);
    assert(tile.meta_group_rank() == parent.thread_rank() / Size);
    assert(tile.meta_group_size() == parent.size() / Size);
}

DEVICE_CASE(tiles_of_every_width, dim3(16, 4, 4)) {
    cg::thread_block block = cg::this_thread_block();
    assert(block.thread_rank() == threadIdx.x + 16 * threadIdx.y + 64 * threadIdx.z);
    check_tile<1>(block);
    check_tile<8>(block);
    check_tile<32>(block);
    check_tile<64>(block);
    check_tile<128>(block);
    check_tile<4>(cg::tiled_partition<16>(block));
    check_tile<64>(cg::tiled_partition<128>(block));
    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
    int rank = tile.thread_rank();
    assert(tile.ballot(rank & 1) == 0xaa && tile.match_any(rank / 4) == (rank < 4 ? 0xf : 0xf0));
    assert(tile.shfl_down(rank, 3) == (rank < 5 ? rank + 3 : rank) &&
           tile.shfl_xor(rank, 5) == (rank ^ 5));
}

DEVICE_CASE(scattered_lanes, 64) {
    int lane = threadIdx.x % 32;
    if (lane % 3 == 1) {
        cg::coalesced_group active = cg::coalesced_threads();
        check_collectives(active, 11, lane / 3);
        assert(active.ballot(lane == 7) == 4 && active.shfl_up(lane, 1) == max(lane - 3, 1));
        check_collectives(cg::tiled_partition(active, 4), lane / 3 < 8 ? 4 : 3, lane / 3 % 4);
    }
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    check_collectives(cg::binary_partition(warp, lane & 1), 16, lane / 2);
    check_collectives(cg::labeled_partition(warp, lane % 4), 8, lane / 4);
}

__device__ int from_neighbour(cg::thread_group group, int *slots) {
    slots[group.thread_rank()] = threadIdx.x;
    group.sync();
    int value = slots[(group.thread_rank() + 1) % group.size()];
    cg::sync(group);
    return value;
}

DEVICE_CASE(any_group_is_a_thread_group, 40) {
    __shared__ int slots[40];
    int t = threadIdx.x;
    cg::thread_block block = cg::this_thread_block();
    assert(from_neighbour(block, slots) == (t + 1) % 40);
    assert(from_neighbour(cg::tiled_partition(block, 8), slots + t / 8 * 8) ==
           t / 8 * 8 + (t + 1) % 8);
}

__constant__ int source[6] = {1, 2, 3, 4, 5, 6};

DEVICE_CASE(copies_and_barriers, 64) {
    __shared__ int copy[6], sum;
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    cg::thread_block block = cg::this_thread_block();
    if (!threadIdx.x)
        init(&barrier, block.size()), sum = 0;
    cg::memcpy_async(block, copy, source, sizeof copy);
    cg::wait(block);
    for (int round = 0; round < 6; round++) {
        if (threadIdx.x == round * 11)
            sum += copy[round];
        barrier.arrive_and_wait();
    }
    assert(sum == 21);
}

DEVICE_CASE(a_pipeline_hands_over_each_stage, 64) {
    __shared__ int stages[2][32];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    bool produces = threadIdx.x >= 32;
    auto role = produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer;
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state, role);
    for (int round = 0; round < 6; round++) {
        int *slot = &stages[round % 2][threadIdx.x % 32];
        if (produces) {
            pipeline.producer_acquire();
            cuda::memcpy_async(slot, source + round, sizeof(int), pipeline);
            pipeline.producer_commit();
        } else {
            pipeline.consumer_wait();
            assert(*slot == round + 1);
            pipeline.consumer_release();
        }
    }
}
