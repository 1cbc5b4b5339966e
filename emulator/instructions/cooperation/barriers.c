// The barriers of a warp, a tile and a cluster, fences, and addresses in a cluster.
#include "emulator/instructions/cooperation/families.h"

enum { BARRIERS = 16 };

static void do_nothing(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    (void)warp, (void)lanes;
}

HANDLER(wait_for_warp) {
    tsrt_meet_warp(SELF, TSRT_GET(uint32_t, 0), do_nothing, true);
}

// A reduction has its result first and its predicate last.
HANDLER(use_barrier) {
    tsrt_barrier_kind kind = *TSRT_DETAILS(tsrt_barrier_kind, instruction);
    uint32_t reduces = kind >= TSRT_COUNT, barrier = TSRT_GET(uint32_t, reduces);
    bool has_count = instruction->cell_count > 1 + 2 * reduces;
    uint32_t count = has_count ? TSRT_GET(uint32_t, reduces + 1) : 0;
    if (barrier >= BARRIERS)
        tsrt_raise(thread, ILLEGAL_INSTRUCTION, "barrier %u, where a tile has only %d", barrier,
                   BARRIERS);
    else if (count % TS_LANES)
        tsrt_raise(thread, ILLEGAL_INSTRUCTION,
                   "a barrier for %u threads, which is no multiple of 32", count);
    else
        tsrt_use_barrier(thread, barrier, count, kind,
                         reduces && TSRT_GET(uint8_t, instruction->cell_count - 1),
                         reduces ? tsrt_cell(instruction, frame, 0) : NULL);
}

HANDLER(arrive_at_cluster) {
    tsrt_arrive_at_cluster(thread);
}

HANDLER(wait_for_cluster) {
    tsrt_wait_for_cluster(thread);
}

HANDLER(fence) {
    tsrt_fence(thread, *TSRT_DETAILS(uint32_t, instruction));
}

// All proxies see the same memory here.
HANDLER(fence_proxies) {}

HANDLER(map_shared) {
    TSRT_PUT(0, in_tile(thread, TSRT_GET(uint32_t, 1), TSRT_GET(uint32_t, 2)));
}

static uint32_t shared_of(const ts_ptx_thread *thread, uint64_t generic) {
    return generic - (uint64_t)thread->tile->shared;
}

HANDLER(map_generic) {
    uint32_t address = shared_of(thread, TSRT_GET(uint64_t, 1));
    TSRT_PUT(0, tsrt_generic_of_shared(thread, in_tile(thread, address, TSRT_GET(uint32_t, 2))));
}

static uint32_t rank_of(const ts_ptx_thread *thread, uint32_t address) {
    uint32_t number = address >> TS_RANK_SHIFT;
    return number ? number - 1 : tsrt_cluster_rank(thread->tile);
}

HANDLER(rank_of_shared) {
    TSRT_PUT(0, rank_of(thread, TSRT_GET(uint32_t, 1)));
}

HANDLER(rank_of_generic) {
    TSRT_PUT(0, rank_of(thread, shared_of(thread, TSRT_GET(uint64_t, 1))));
}

ts_instruction_function *tsrt_decode_barrier(const tsrt_opcode *opcode,
                                             const ts_instruction *instruction, void *details) {
    (void)instruction;
    if (!strcmp(opcode->name, "mapa"))
        return names_shared(opcode) ? map_shared : map_generic;
    if (!strcmp(opcode->name, "getctarank"))
        return names_shared(opcode) ? rank_of_shared : rank_of_generic;
    if (tsrt_which_name(opcode, "membar fence") >= 0) {
        if (tsrt_has(opcode, "proxy"))
            return fence_proxies;
        *(uint32_t *)details = (tsrt_has(opcode, "release") ? 0 : TS_ACCESS_ACQUIRES) |
                               (tsrt_has(opcode, "acquire") ? 0 : TS_ACCESS_RELEASES) |
                               (tsrt_has(opcode, "cta") ? TS_ACCESS_TILE_SCOPE : 0);
        return fence;
    }
    if (tsrt_has(opcode, "warp"))
        return wait_for_warp;
    if (tsrt_has(opcode, "cluster"))
        return tsrt_has(opcode, "arrive") ? arrive_at_cluster : wait_for_cluster;
    int kind = tsrt_which(opcode, "sync arrive popc and or");
    *(tsrt_barrier_kind *)details = kind;
    return kind >= 0 ? use_barrier : NULL;
}
