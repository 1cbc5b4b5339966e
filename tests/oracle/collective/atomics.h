// Atomics and reductions. Each thread has words of its own, so their order does not matter.
#pragma once

#include "case.h"

// clang-format off
#define HALF_INPUTS                                                                                \
    "mov.b32 {h0, h1}, b0; mov.b32 {h2, h3}, b1; mov.b32 {h4, h5}, b2; mov.b32 {h6, h7}, b3;"
#define HALF_RESULTS                                                                               \
    "mov.b32 d0, {h0, h1}; mov.b32 d1, {h2, h3}; mov.b32 d2, {h4, h5}; mov.b32 d3, {h6, h7};"

#define ATOMICS(name, space, at)                                                                   \
    CASE("atom of 32 bits in " name, on(BITS),                                                     \
         GENERIC "atom" space ".add.s32 d0, [" at "], b0; atom" space ".min.s32 d1, [" at "+4], b1;"\
         "atom" space ".max.s32 d2, [" at "+8], b2; atom" space ".min.u32 d3, [" at "+12], b3;"    \
         "atom" space ".max.u32 d4, [" at "+16], b4; atom" space ".and.b32 d5, [" at "+20], b5;"   \
         "atom.acq_rel.gpu" space ".or.b32 d6, [" at "+24], b6;"                                   \
         "atom.relaxed.cta" space ".xor.b32 d7, [" at "+28], b7;")                                 \
    CASE("atom of few values in " name, on(FEW, 64),                                               \
         GENERIC "atom" space ".inc.u32 d0, [" at "], b0; atom" space ".dec.u32 d1, [" at "+4], b1;"\
         "atom" space ".cas.b32 d2, [" at "+8], b2, e3; atom" space ".exch.b32 d3, [" at "+12], e3;"\
         "red" space ".inc.u32 [" at "+16], b4; red.release.sys" space ".add.u32 [" at "+20], b5;" \
         HALF_INPUTS "atom" space ".cas.b16 h0, [" at "+24], h0, 77; cvt.u32.u16 d4, h0;")         \
    CASE("atom of 64 bits in " name, on(BITS),                                                     \
         GENERIC WIDE("atom" space ".add.u64 w0, [" at "], y0;"                                    \
         "atom" space ".min.s64 w1, [" at "+8], y1; atom" space ".max.u64 w2, [" at "+16], y2;"    \
         "atom" space ".xor.b64 w3, [" at "+24], y3; red" space ".max.s64 [" at "+1024], y0;"      \
         "red" space ".min.u64 [" at "+1032], y1; red" space ".and.b64 [" at "+1040], y2;"         \
         "red" space ".or.b64 [" at "+1048], y3;"))                                                \
    CASE("atom of 64 and 128 bits in " name, on(FEW, 256),                                         \
         GENERIC WIDE("atom" space ".cas.b64 w0, [" at "], y0, x4;"                                \
         "atom" space ".exch.b64 w1, [" at "+8], y1; { .reg .b128 old, with, other;"               \
         "mov.b128 with, {y2, y3}; mov.b128 other, {x5, x6};"                                      \
         "atom" space ".cas.b128 old, [" at "+16], with, other; mov.b128 {w2, w3}, old;"           \
         "atom" space ".exch.b128 old, [" at "+8192], other; mov.b128 {u, y0}, old;"               \
         "add.u64 w2, w2, u; add.u64 w3, w3, y0; }"))                                              \
    CASE("atom.add.f32 in " name, on(EDGE_F32, 256),                                               \
         GENERIC "atom" space ".add.f32 d0, [" at "], b0; red" space ".add.f32 [" at "+4], b1;"    \
         "red" space ".add.f32 [" at "+8], b2;")                                                   \
    CASE("atom.add.f64 in " name, on(EDGE_F64, 256),                                               \
         GENERIC WIDE("atom" space ".add.f64 w0, [" at "], y0; red" space ".add.f64 [" at "+8], y1;"))\
    HALF_ATOMICS(name, space, at, "f16", EDGE_F16)                                                 \
    HALF_ATOMICS(name, space, at, "bf16", EDGE_BF16)
#define HALF_ATOMICS(name, space, at, type, fill)                                                  \
    CASE("atom.add." type " in " name, on(fill, 128),                                              \
         GENERIC HALF_INPUTS "atom" space ".add.noftz." type " h0, [" at "+2], h0;"                \
         "red" space ".add.noftz." type " [" at "+4], h1; cvt.u32.u16 d0, h0;"                     \
         "atom" space ".add.noftz." type "x2 d1, [" at "+8], b2;"                                  \
         "red" space ".add.noftz." type "x2 [" at "+12], b3;")
#define GENERIC "mad.wide.u32 v, t, 32, gs;"
ATOMICS("global memory", ".global", "pc")
ATOMICS("shared memory", ".shared", "ps")
ATOMICS("shared memory by a generic address", "", "v")

CASE("atom of vectors of f32", on(EDGE_F32, 64),
     "atom.global.add.v4.f32 " V4(d) ", [pc], " V4(b) ";"
     "atom.global.add.v2.f32 {d4, d5}, [pc+16], {b4, b5}; red.global.add.v2.f32 [pc+24], {b6, b7};")
#define VECTOR_ATOMICS(operation, type, fill)                                                      \
    CASE("atom." operation " of vectors of " type, on(fill, 64),                                   \
         HALF_INPUTS "red.global." operation ".noftz.v2." type " [pc+24], " V2(h) ";"              \
         "atom.global." operation ".noftz.v8." type " " V8(h) ", [pc], " V8(h) ";" HALF_RESULTS    \
         "atom.global." operation ".noftz.v2." type "x2 {d4, d5}, [pc+16], {b4, b5};")
VECTOR_ATOMICS("add", "f16", EDGE_F16)
VECTOR_ATOMICS("min", "f16", EDGE_F16)
VECTOR_ATOMICS("max", "f16", EDGE_F16)
VECTOR_ATOMICS("add", "bf16", EDGE_BF16)
VECTOR_ATOMICS("min", "bf16", EDGE_BF16)
VECTOR_ATOMICS("max", "bf16", EDGE_BF16)
CASE("red from all threads", on(BITS).in_clusters(1, 4),
     "red.global.add.u32 [gc+32768], a0; red.shared.max.s32 [s], a1; atom.xor.b32 _, [gc+32772], a2;"
     "createpolicy.fractional.L2::evict_last.b64 u, 1.0;"
     "red.global.add.L2::cache_hint.u32 [gc+32776], a3, u;")
// clang-format on
