// The families of instructions in this folder, and what they have in common.
#pragma once

#include "emulator/instructions/arithmetic/form.h"
#include "emulator/instructions/executor.h"

enum { ILLEGAL_INSTRUCTION = 715, MISALIGNED_ADDRESS = 716, LAUNCH_FAILURE = 719 };

tsrt_decoder tsrt_decode_warp, tsrt_decode_barrier, tsrt_decode_atomic, tsrt_decode_mbarrier,
    tsrt_decode_copy, tsrt_decode_tensor_copy, tsrt_decode_tensor_map;

#define SELF ((tsrt_member){instruction, frame, thread})

static inline uint64_t get_of(const tsrt_member *member, uint32_t cell) {
    uint64_t value;
    memcpy(&value, tsrt_cell(member->instruction, member->frame, cell), sizeof value);
    return value;
}

static inline void put_to(const tsrt_member *member, uint32_t cell, uint64_t value) {
    memcpy(tsrt_cell(member->instruction, member->frame, cell), &value, sizeof value);
}

static inline bool names_shared(const tsrt_opcode *opcode) {
    return tsrt_which(opcode, "shared shared::cta shared::cluster") >= 0;
}

static inline uint64_t generic_of(const ts_ptx_thread *thread, uint64_t address, bool is_shared) {
    return is_shared ? tsrt_generic_of_shared(thread, address) : address;
}

enum { OFFSET_MASK = (1 << TS_RANK_SHIFT) - 1 };

// The shared address of the same place in the tile of that rank.
static inline uint32_t in_tile(const ts_ptx_thread *thread, uint32_t address, uint32_t rank) {
    if (rank == tsrt_cluster_rank(thread->tile))
        return address & OFFSET_MASK;
    uint32_t number = rank < TS_MOST_CLUSTER_TILES ? rank + 1 : TS_MOST_CLUSTER_TILES;
    return (address & OFFSET_MASK) | number << TS_RANK_SHIFT;
}

// Whether a generic address is in the shared memory of any tile of the cluster.
static inline bool is_in_shared(const ts_ptx_thread *thread, uint64_t address) {
    uint64_t offset = address - (uint64_t)thread->tile->shared;
    return offset < TS_SHARED_WINDOW || (ts_volume(thread->tile->cluster) > 1 &&
                                         offset >> TS_RANK_SHIFT <= TS_MOST_CLUSTER_TILES);
}
