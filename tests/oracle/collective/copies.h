// Mbarriers, and the asynchronous copies that need no tensor map.
#pragma once

#include "warps.h"

// clang-format off
// Takes an mbarrier through four phases. The last arrival's token is in u.
#define PHASES(LOOK)                                                                               \
    ALONE("mbarrier.init.shared.b64 [bar], 3;"                                                     \
          "mbarrier.arrive.shared.b64 u, [bar];" LOOK                                              \
          "mbarrier.arrive.noComplete.shared.b64 u, [bar], 1; mbarrier.pending_count.b64 d0, u;"   \
          LOOK "mbarrier.arrive.shared.b64 u, [bar];" LOOK                                         \
          "mbarrier.expect_tx.relaxed.cta.shared.b64 [bar], 64;" LOOK                              \
          "mbarrier.arrive.shared.b64 u, [bar], 3;" LOOK                                           \
          "mbarrier.complete_tx.relaxed.cta.shared.b64 [bar], 48;" LOOK                            \
          "mbarrier.complete_tx.relaxed.cta.shared.b64 [bar], 16;" LOOK                            \
          "mbarrier.arrive_drop.shared.b64 u, [bar];" LOOK                                         \
          "mbarrier.arrive.expect_tx.shared.b64 u, [bar], 32;" LOOK                                \
          "mbarrier.complete_tx.relaxed.cta.shared.b64 [bar], 32;" LOOK                            \
          "mbarrier.arrive.shared.b64 u, [bar];" LOOK                                              \
          "mbarrier.complete_tx.relaxed.cta.shared.b64 [bar], 16;" LOOK                            \
          "mbarrier.arrive_drop.noComplete.shared.b64 u, [bar], 1;"                                \
          "mbarrier.pending_count.b64 d1, u;" LOOK                                                 \
          "mbarrier.arrive.shared.b64 u, [bar];" LOOK                                              \
          "mbarrier.expect_tx.relaxed.cta.shared.b64 [bar], 16;" LOOK                              \
          "mbarrier.inval.shared.b64 [bar];")
CASE("mbarrier phases", on(BITS),
     PHASES("mbarrier.test_wait.parity.shared.b64 p, [bar], 0;" NOTE(d2)
            "mbarrier.test_wait.parity.shared.b64 p, [bar], 1;" NOTE(d3)
            "mbarrier.test_wait.shared.b64 p, [bar], u;" NOTE(d4)))
CASE("mbarrier by a generic address", on(BITS, 96),
     "add.u64 v, gs, 32768; @first mbarrier.init.b64 [v], 96; bar.sync 0;"
     "mbarrier.test_wait.parity.b64 p, [v], 1;" NOTE(d0) "mbarrier.try_wait.parity.b64 p, [v], 0, 9;"
     NOTE(d0) "bar.sync 0; st.shared.b32 [ps], b0; mbarrier.arrive.b64 u, [v];" WAIT
     "mbarrier.try_wait.b64 p, [v], u;" NOTE(d0) "ld.shared.b32 d1, [s+2048];")
CASE("mbarrier of another tile", CLUSTERS,
     PEER INIT(32) CLUSTER_SYNC "mapa.shared::cluster.u32 i, ps, k0; st.shared::cluster.b32 [i], b0;"
     "mapa.shared::cluster.u32 i, bar, k0;"
     "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [i];" WAIT "ld.shared.b32 d0, [ps];"
     CLUSTER_SYNC)

CASE("cp.async", on(BITS),
     "cp.async.ca.shared.global [ps], [pb], 4; cp.async.ca.shared.global [ps+8], [pb+8], 8;"
     "cp.async.commit_group; cp.async.cg.shared.global.L2::128B [ps+16], [pc], 16;"
     "cp.async.commit_group; cp.async.wait_group 1; ld.shared.b32 d0, [ps]; cp.async.wait_group 0;")
CASE("cp.async with zeros", on(BITS),
     "rem.u32 i, t, 17; cp.async.cg.shared.global [ps], [pb], 16, i;"
     "rem.u32 i, t, 5; cp.async.ca.shared::cta.global [ps+16], [pb+16], 4, i;"
     "setp.lt.s32 p, a0, 0; cp.async.ca.shared.global [ps+24], [pb+24], 8, p; cp.async.wait_all;")
CASE("cp.async with a policy", on(BITS),
     "createpolicy.fractional.L2::evict_first.b64 u, 1.0;"
     "cp.async.cg.shared.global.L2::cache_hint [ps], [pb], 16, u;"
     "cp.async.cg.shared.global.L2::cache_hint [ps+16], [pb+16], 16, 8, u; cp.async.wait_all;")
CASE("cp.async of nothing from nowhere", on(BITS),
     "cvt.u64.u32 u, k0; cp.async.cg.shared.global [ps], [u], 16, k0; cp.async.wait_all;")
CASE("cp.async.mbarrier.arrive", on(BITS),
     INIT(64) "cp.async.cg.shared.global [ps], [pb], 16; cp.async.mbarrier.arrive.shared.b64 [bar];"
     "cp.async.mbarrier.arrive.noinc.shared.b64 [bar]; cp.async.wait_all; bar.sync 0;"
     "mbarrier.test_wait.parity.shared.b64 p, [bar], 0;" NOTE(d0)
     "bar.sync 0; mbarrier.arrive.shared.b64 _, [bar];" WAIT)

#define COMPLETES ".mbarrier::complete_tx::bytes"
#define DRAIN "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
CASE("cp.async.bulk to shared memory", on(BITS),
     INIT(1) ALONE(EXPECT(528) "cp.async.bulk.prefetch.L2.global [gc], 64;"
     "cp.async.bulk.shared::cluster.global" COMPLETES " [s+16], [gc+48], 496, [bar];"
     "cp.async.bulk.shared::cta.global" COMPLETES " [s+1024], [gc], 32, [bar];") WAIT)
CASE("cp.async.bulk to global memory", on(BITS),
     "cp.async.bulk.global.shared::cta.bulk_group [pc+4096], [ps], 16; cp.async.bulk.commit_group;"
     "cp.async.bulk.wait_group.read 0;" DRAIN)
// The peer's mbarrier is in k1, and its shared memory in k2.
#define TO_PEER(bytes, text)                                                                       \
    PEER INIT(1) CLUSTER_SYNC "mapa.shared::cluster.u32 k1, bar, k0;"                              \
    "mapa.shared::cluster.u32 k2, s, k0;" ALONE(EXPECT(bytes) text) WAIT CLUSTER_SYNC
CASE("cp.async.bulk to another tile", CLUSTERS,
     TO_PEER(256, "cp.async.bulk.shared::cluster.shared::cta" COMPLETES
                  " [k2], [s+16384], 256, [k1];"))
CASE("cp.async.bulk with multicast", on(BITS).in_clusters(4, 4),
     INIT(1) CLUSTER_SYNC "setp.eq.u32 p, r, 1; selp.u32 i, 0, 128, p;"
     ALONE(EXPECT(i) "setp.eq.u32 p, r, 2; mov.b16 h0, 13; @p cp.async.bulk.shared::cluster.global"
           COMPLETES ".multicast::cluster [s+32], [gc], 128, [bar], h0;") WAIT CLUSTER_SYNC)
#define SEND(opcode, at, value) opcode " [k2+" #at "], " value ", [k1];"
#define ST_ASYNC "st.async.weak.shared::cluster" COMPLETES
CASE("st.async", CLUSTERS,
     TO_PEER(44, "mov.b64 u, {b2, b3};" SEND(ST_ASYNC ".b32", 0, "b0") SEND(ST_ASYNC ".b64", 8, "u")
                 SEND(ST_ASYNC ".v4.b32", 16, V4(c)) SEND(ST_ASYNC ".v2.b64", 32, "{u, u}")))
#define RED_ASYNC "red.async.relaxed.cluster.shared::cluster" COMPLETES
CASE("red.async", CLUSTERS,
     TO_PEER(28, "mov.b64 u, {b2, b3};" SEND(RED_ASYNC ".add.u32", 0, "b0")
                 SEND(RED_ASYNC ".min.s32", 4, "b1") SEND(RED_ASYNC ".add.u64", 8, "u")
                 SEND(RED_ASYNC ".xor.b32", 16, "b4") SEND(RED_ASYNC ".inc.u32", 20, "b5")
                 SEND(RED_ASYNC ".max.u32", 24, "b6")))
CASE("cp.reduce.async.bulk to another tile", CLUSTERS,
     TO_PEER(128, "cp.reduce.async.bulk.shared::cluster.shared::cta" COMPLETES
                  ".add.u64 [k2], [s+16384], 64, [k1];"
                  "cp.reduce.async.bulk.shared::cluster.shared::cta" COMPLETES
                  ".min.s32 [k2+64], [s+16384], 64, [k1];"))

#define REDUCE(operation, fill)                                                                    \
    CASE("cp.reduce.async.bulk." operation, on(fill),                                              \
         ALONE("cp.reduce.async.bulk.global.shared::cta.bulk_group." operation                     \
               " [gc+4096], [s], 2048;" DRAIN))
REDUCE("add.u32", BITS)
REDUCE("add.u64", BITS)
REDUCE("min.s32", BITS)
REDUCE("max.u64", BITS)
REDUCE("and.b32", BITS)
REDUCE("xor.b64", BITS)
REDUCE("inc.u32", FEW)
REDUCE("dec.u32", FEW)
REDUCE("add.f32", EDGE_F32)
REDUCE("add.f64", EDGE_F64)
REDUCE("add.noftz.f16", EDGE_F16)
REDUCE("add.noftz.bf16", EDGE_BF16)
REDUCE("min.f16", EDGE_F16)
REDUCE("max.bf16", EDGE_BF16)
// clang-format on
