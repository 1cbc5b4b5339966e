// Shuffles, votes, reductions, barriers and clusters.
#pragma once

#include "case.h"

// clang-format off
#define SHUFFLE(mode, whole, eighths)                                                              \
    CASE("shfl." mode, on(BITS, 128),                                                              \
         "shfl.sync." mode ".b32 d0|p, a0, 3, " whole ", -1;" NOTE(d7)                             \
         "shfl.sync." mode ".b32 d1|p, a1, a2, a3, -1;" NOTE(d7)                                   \
         "and.b32 i, a4, 15; shfl.sync." mode ".b32 d2|p, a1, i, " eighths ", -1;" NOTE(d7)        \
         "mov.b32 d3, a5; shfl.sync." mode ".b32 d3, d3, 33, " whole ", -1;"                       \
         "shfl.sync." mode ".b32 d4|p, a6, i, 13, -1;" NOTE(d7))
SHUFFLE("up", "0", "0x1800")
SHUFFLE("down", "31", "0x181f")
SHUFFLE("bfly", "31", "0x181f")
SHUFFLE("idx", "31", "0x181f")

// Each thread's mask, in i, is its half of the warp.
#define HALVES "and.b32 i, t, 16; shl.b32 i, 0xffff, i;"
CASE("shfl in halves", on(BITS), HALVES "shfl.sync.bfly.b32 d0, a0, 5, 31, i;")
CASE("shfl from two places", on(BITS),
     "and.b32 i, t, 1; setp.eq.u32 p, i, 0; @p bra EVEN;"
     "shfl.sync.bfly.b32 d0, a0, 1, 31, -1; bra DONE;\n"
     "EVEN: shfl.sync.bfly.b32 d1, a1, 3, 31, -1;\nDONE:")

#define VOTES(mask)                                                                                \
    "vote.sync.all.pred p, q, " mask ";" NOTE(d0) "vote.sync.any.pred p, q, " mask ";" NOTE(d0)    \
    "vote.sync.uni.pred p, q, " mask ";" NOTE(d0) "vote.sync.all.pred p, !q, " mask ";" NOTE(d0)   \
    "vote.sync.ballot.b32 d1, q, " mask "; vote.sync.ballot.b32 d2, !q, " mask ";"
CASE("vote", on(BITS, 96), "setp.lt.u32 q, t, 41;" VOTES("-1"))
CASE("vote in halves", on(BITS, 96), "setp.lt.u32 q, t, 41;" HALVES VOTES("i"))
CASE("vote in a short warp", on(BITS, 40), "setp.gt.u32 q, t, 7;" VOTES("-1"))
CASE("activemask", on(FEW, 40),
     "activemask.b32 d0; setp.eq.u32 p, a0, 1; @p bra DONE; activemask.b32 d1;\nDONE:")

#define MATCHES(mask)                                                                              \
    "match.any.sync.b32 d0, a0, " mask "; mov.b64 u, {a0, a1}; match.any.sync.b64 d1, u, " mask ";"\
    "min.u32 k0, t, 20; match.all.sync.b32 d2|p, k0, " mask ";" NOTE(d7)                           \
    "mov.b64 u, {r, k0}; match.all.sync.b64 d3|p, u, " mask ";" NOTE(d7)                           \
    "match.all.sync.b32 d4, k0, " mask ";"
CASE("match", on(FEW, 64), MATCHES("-1"))
CASE("match in halves", on(FEW, 64), HALVES MATCHES("i"))
CASE("match in a short warp", on(FEW, 40), MATCHES("-1"))

#define REDUCTIONS(mask)                                                                           \
    "redux.sync.add.s32 d0, a0, " mask "; redux.sync.min.s32 d1, a1, " mask ";"                    \
    "redux.sync.max.s32 d2, a2, " mask "; redux.sync.min.u32 d3, a3, " mask ";"                    \
    "redux.sync.max.u32 d4, a4, " mask "; redux.sync.xor.b32 d5, a5, " mask ";"                    \
    "shl.b32 j, 1, t; redux.sync.or.b32 d6, j, " mask ";"                                          \
    "not.b32 j, t; redux.sync.and.b32 d7, j, " mask ";"
CASE("redux", on(BITS, 40), REDUCTIONS("-1"))
CASE("redux in halves", on(BITS, 64), HALVES REDUCTIONS("i"))
CASE("elect", on(BITS, 64), "elect.sync d0|p, -1;" NOTE(d7) "elect.sync _|p, -1;" NOTE(d7))
CASE("elect among some", on(BITS),
     "setp.lt.u32 p, t, 5; @p bra DONE; elect.sync d0|p, 0xffffffe0;" NOTE(d7) "\nDONE:")

CASE("bar.red", on(FEW, 100),
     "setp.eq.u32 q, a0, 1; bar.red.popc.u32 d0, 0, q; bar.red.popc.u32 d1, 1, !q;"
     "bar.red.and.pred p, 0, q;" NOTE(d2) "bar.red.or.pred p, 0, q;" NOTE(d2)
     "setp.lt.u32 q, a0, 3; barrier.cta.red.and.aligned.pred p, 2, q;" NOTE(d2)
     "barrier.red.or.pred p, 15, !q;" NOTE(d2))
CASE("bar.red in pairs of warps", on(FEW, 128),
     "setp.eq.u32 q, a0, 1; shr.u32 i, t, 6; add.u32 i, i, 1; bar.red.popc.u32 d0, i, 64, q;"
     "setp.eq.u32 q, t, 70; barrier.red.or.pred p, i, 64, q;" NOTE(d1))
CASE("bar.arrive", on(BITS, 64),
     "setp.lt.u32 p, t, 32; @p bra TAKE;"
     "st.shared.b32 [ps], b0; bar.arrive 3, 64; barrier.sync 4, 64; ld.shared.b32 d0, [ps];"
     "bra DONE;\n"
     "TAKE: bar.cta.sync 3, 64; ld.shared.b32 d0, [ps+1024]; st.shared.b32 [ps+1024], b1;"
     "barrier.arrive.aligned 4, 64;\nDONE:")
CASE("bar.warp.sync", on(BITS),
     HALVES "st.shared.b32 [ps], b0; bar.warp.sync i; xor.b32 j, ps, 96; ld.shared.b32 d0, [j];")
CASE("fences", on(BITS),
     "membar.cta; membar.gl; membar.sys; fence.sc.cta; fence.acq_rel.cluster; fence.sc.gpu;"
     "fence.acq_rel.sys; fence.proxy.alias; fence.proxy.async.global;"
     "fence.proxy.async.shared::cta; fence.proxy.tensormap::generic.release.gpu; mov.b32 d0, a0;")

#define CLUSTERS on(BITS).in_clusters(2, 4)
// The other tile's rank is in k0.
#define PEER "mov.u32 k0, %%cluster_ctarank; xor.b32 k0, k0, 1;"
CASE("cluster registers", CLUSTERS,
     "mov.u32 d0, %%cluster_ctarank; mov.u32 d1, %%cluster_nctarank; mov.u32 d2, %%clusterid.x;"
     "mov.u32 d3, %%nclusterid.x; mov.u32 d4, %%cluster_ctaid.x; mov.u32 d5, %%cluster_nctaid.x;"
     "mov.pred p, %%is_explicit_cluster;" NOTE(d6))
CASE("mapa", CLUSTERS,
     PEER CLUSTER_SYNC "mapa.shared::cluster.u32 i, ps, k0; ld.shared::cluster.b32 d0, [i];"
     "st.shared::cluster.b32 [i+4], b0; atom.shared::cluster.add.u32 d1, [i+8], b1;"
     "getctarank.shared::cluster.u32 d2, i; getctarank.shared::cluster.u32 d3, ps;"
     "mapa.shared::cluster.u32 i, i, 1; ld.shared::cluster.b32 d4, [i+12];"
     "barrier.cluster.arrive.release.aligned; barrier.cluster.wait.acquire.aligned;")
CASE("mapa of a generic address", CLUSTERS,
     PEER "barrier.cluster.arrive.relaxed; barrier.cluster.wait;" CLUSTER_SYNC
     "mad.wide.u32 u, t, 32, gs; mapa.u64 v, u, k0; ld.b32 d0, [v]; st.b32 [v+4], b0;"
     "getctarank.u64 d1, v; getctarank.u64 d2, u; atom.exch.b32 d3, [v+8], b1;"
     "xor.b32 k0, k0, 1; mapa.u64 v, u, k0; setp.eq.u64 p, u, v;" NOTE(d4) CLUSTER_SYNC)
CASE("isspacep in a cluster", CLUSTERS,
     PEER "mapa.u64 v, gs, k0; isspacep.shared p, v;" NOTE(d0)
     "isspacep.shared::cluster p, v;" NOTE(d0) "isspacep.shared::cluster p, gs;" NOTE(d0)
     "xor.b32 k0, k0, 1; mapa.u64 v, gs, k0; isspacep.shared p, v;" NOTE(d0))
// clang-format on
