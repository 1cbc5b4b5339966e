// The matrix instructions of one warp.
#pragma once

#include "case.h"

// clang-format off
// The rows lie in no order.
#define ROW "mul.lo.u32 i, t, 7; and.b32 i, i, 31; mad.lo.u32 i, i, 48, s;"
#define MOVES(form, V)                                                                             \
    CASE("ldmatrix" form, on(BITS),                                                                \
         ROW "ldmatrix.sync.aligned.m8n8" form ".shared.b16 " V(d) ", [i];")                       \
    CASE("stmatrix" form, on(BITS),                                                                \
         ROW "stmatrix.sync.aligned.m8n8" form ".shared.b16 [i], " V(b) ";")
MOVES(".x1", V1)
MOVES(".x2", V2)
MOVES(".x4", V4)
MOVES(".x1.trans", V1)
MOVES(".x2.trans", V2)
MOVES(".x4.trans", V4)
CASE("ldmatrix by a generic address", on(BITS),
     "mad.wide.u32 u, t, 16, gs; ldmatrix.sync.aligned.m8n8.x4.b16 " V4(d) ", [u];")
CASE("movmatrix", on(BITS), "movmatrix.sync.aligned.m8n8.trans.b16 d0, a0;")

#define PRODUCT(form, D, A, B, C) "mma.sync.aligned." form " " D(d) ", " A(a) ", " B(b) ", " C(c) ";"
#define MMA(form, setup, D, A, B) CASE("mma." form, setup, PRODUCT(form, D, A, B, D))
#define OLD_MMA(layouts)                                                                           \
    MMA("m8n8k4." layouts ".f16.f16.f16.f16", on(F16), V4, V2, V2)                                 \
    MMA("m8n8k4." layouts ".f32.f16.f16.f32", on(F16, F16, F32), V8, V2, V2)
OLD_MMA("row.col")
OLD_MMA("row.row")
OLD_MMA("col.col")
OLD_MMA("col.row")
CASE("mma.m8n8k4.row.col.f32.f16.f16.f16", on(F16),
     PRODUCT("m8n8k4.row.col.f32.f16.f16.f16", V8, V2, V2, V4))
MMA("m16n8k8.row.col.f16.f16.f16.f16", on(F16), V2, V2, V1)
MMA("m16n8k8.row.col.f32.f16.f16.f32", on(F16, F16, F32), V4, V2, V1)
MMA("m16n8k16.row.col.f16.f16.f16.f16", on(F16), V2, V4, V2)
MMA("m16n8k16.row.col.f32.f16.f16.f32", on(F16, F16, F32), V4, V4, V2)
MMA("m16n8k8.row.col.f32.bf16.bf16.f32", on(BF16, BF16, F32), V4, V2, V1)
MMA("m16n8k16.row.col.f32.bf16.bf16.f32", on(BF16, BF16, F32), V4, V4, V2)
MMA("m16n8k4.row.col.f32.tf32.tf32.f32", on(F32), V4, V2, V1)
MMA("m16n8k8.row.col.f32.tf32.tf32.f32", on(TF32, TF32, F32), V4, V4, V2)
MMA("m16n8k32.row.col.f32.e4m3.e5m2.f32", on(E4M3, E5M2, F32), V4, V4, V2)
MMA("m16n8k32.row.col.f16.e5m2.e4m3.f16", on(E5M2, E4M3, F16), V2, V4, V2)
MMA("m16n8k16.row.col.f32.e4m3.e4m3.f32", on(E4M3, E4M3, F32), V4, V2, V1)
MMA("m8n8k16.row.col.s32.s8.u8.s32", on(BITS), V2, V1, V1)
MMA("m16n8k16.row.col.s32.u8.s8.s32", on(BITS), V4, V2, V1)
MMA("m16n8k32.row.col.s32.s8.s8.s32", on(BITS, BITS, NEAR_LIMITS), V4, V4, V2)
MMA("m16n8k32.row.col.satfinite.s32.s8.s8.s32", on(BITS, BITS, NEAR_LIMITS), V4, V4, V2)
MMA("m8n8k32.row.col.s32.s4.u4.s32", on(BITS), V2, V1, V1)
MMA("m16n8k32.row.col.s32.u4.s4.s32", on(BITS), V4, V2, V1)
MMA("m16n8k64.row.col.s32.s4.s4.s32", on(BITS), V4, V4, V2)
MMA("m8n8k128.row.col.s32.b1.b1.s32.xor.popc", on(BITS), V2, V1, V1)
MMA("m16n8k128.row.col.s32.b1.b1.s32.and.popc", on(BITS), V4, V2, V1)
MMA("m16n8k256.row.col.s32.b1.b1.s32.xor.popc", on(BITS), V4, V4, V2)
CASE("mma of infinities to f32", on(RARE_EDGE_F16, RARE_EDGE_F16, F32, 64),
     PRODUCT("m16n8k16.row.col.f32.f16.f16.f32", V4, V4, V2, V4))
CASE("mma of infinities to f16", on(RARE_EDGE_F16, 64),
     PRODUCT("m16n8k16.row.col.f16.f16.f16.f16", V2, V4, V2, V2))
CASE("mma of negative zeros", on(BITS),
     "mov.b32 a0, 0x80008000; mov.b32 a1, a0; mov.b32 b0, 0; mov.b32 c0, 0x80000000;"
     "mov.b32 c1, 0; mov.b32 c2, 1; mov.b32 c3, 0x807fffff;"
     PRODUCT("m16n8k8.row.col.f32.f16.f16.f32", V4, V2, V1, V4))
CASE("mma of real f16", on(REAL_F16, REAL_F16, REAL_F32).rounded(),
     PRODUCT("m16n8k16.row.col.f32.f16.f16.f32", V4, V4, V2, V4))
CASE("mma of real tf32", on(REAL_F32).rounded(),
     PRODUCT("m16n8k8.row.col.f32.tf32.tf32.f32", V4, V4, V2, V4))

#define WIDE_MMA(shape, rounding, fill, D, A, B)                                                   \
    CASE("mma." shape ".f64" rounding " of " #fill, on(fill),                                      \
         WIDE("mma.sync.aligned." shape ".row.col" rounding ".f64.f64.f64.f64 "                    \
              D(w) ", " A(x) ", " B(y) ", " D(z) ";"))
WIDE_MMA("m8n8k4", "", F64, V2, V1, V1)
WIDE_MMA("m16n8k4", "", F64, V4, V2, V1)
WIDE_MMA("m16n8k8", "", F64, V4, V4, V2)
WIDE_MMA("m16n8k16", "", F64, V4, V8, V4)
WIDE_MMA("m8n8k4", "", REAL_F64, V2, V1, V1)
WIDE_MMA("m8n8k4", ".rz", REAL_F64, V2, V1, V1)
WIDE_MMA("m8n8k4", ".rm", REAL_F64, V2, V1, V1)
WIDE_MMA("m8n8k4", ".rp", REAL_F64, V2, V1, V1)
WIDE_MMA("m16n8k16", "", REAL_F64, V4, V8, V4)

#define ANY_SPARSE(sp, form, setup, D, AB, metadata, selector)                                     \
    CASE("mma." sp "." form " " selector, setup,                                                   \
         "mma." sp ".sync.aligned." form " " D(d) ", " AB(a) ", " AB(b) ", " D(c) ", " metadata    \
         ", " selector ";")
#define SPARSE(...) ANY_SPARSE("sp::ordered_metadata", __VA_ARGS__)
SPARSE("m16n8k16.row.col.f32.f16.f16.f32", on(F16, F16, F32), V4, V2, "e0", "0")
SPARSE("m16n8k16.row.col.f16.f16.f16.f16", on(F16), V2, V2, "e0", "3")
SPARSE("m16n8k32.row.col.f32.f16.f16.f32", on(F16, F16, F32), V4, V4, "e0", "0")
SPARSE("m16n8k32.row.col.f32.bf16.bf16.f32", on(BF16, BF16, F32), V4, V4, "e0", "1")
SPARSE("m16n8k8.row.col.f32.tf32.tf32.f32", on(F32), V4, V2, "e1", "2")
SPARSE("m16n8k16.row.col.f32.tf32.tf32.f32", on(F32), V4, V4, "e1", "1")
SPARSE("m16n8k32.row.col.s32.s8.u8.s32", on(BITS), V4, V2, "e0", "1")
SPARSE("m16n8k64.row.col.s32.s8.s8.s32", on(BITS), V4, V4, "e0", "0")
SPARSE("m16n8k64.row.col.s32.s4.u4.s32", on(BITS), V4, V2, "e0", "1")
SPARSE("m16n8k128.row.col.s32.s4.s4.s32", on(BITS), V4, V4, "e0", "0")
SPARSE("m16n8k64.row.col.f32.e4m3.e5m2.f32", on(E4M3, E5M2, F32), V4, V4, "e0", "0")
ANY_SPARSE("sp", "m16n8k32.row.col.f32.f16.f16.f32", on(F16, F16, F32), V4, V4, "e2", "0")

#define WMMA_LOAD(role, layout, shape, type, registers, rest)                                      \
    "wmma.load." role ".sync.aligned." layout "." shape "." type " " registers ", " rest ";"
#define LOAD_IN(layout, role, shape, type, V, stride)                                              \
    CASE("wmma.load." role "." layout "." shape "." type, on(BITS),                                \
         WMMA_LOAD(role, layout, shape, "global." type, V(d), "[ga], " stride))
#define LOADS(role, shape, type, V)                                                                \
    LOAD_IN("row", role, shape, type, V, "64") LOAD_IN("col", role, shape, type, V, "64")
#define STORE_IN(layout, shape, type, V)                                                           \
    CASE("wmma.store.d." layout "." shape "." type, on(BITS),                                      \
         "wmma.store.d.sync.aligned." layout "." shape ".shared." type " [s], " V(b) ", 48;")
#define SUMS(shape, type, V)                                                                       \
    LOADS("c", shape, type, V) STORE_IN("row", shape, type, V) STORE_IN("col", shape, type, V)
// Without strides, and from generic addresses.
#define WMMA(shape, left, right, type, sum, form, setup, A, B, C, D)                               \
    CASE("wmma.mma." left "." right "." shape "." form " of " type, setup,                         \
         WMMA_LOAD("a", left, shape, type, A(a), "[gs]")                                           \
         WMMA_LOAD("b", right, shape, type, B(b), "[gb]")                                          \
         WMMA_LOAD("c", left, shape, sum, C(c), "[gc]")                                            \
         "wmma.mma.sync.aligned." left "." right "." shape "." form " "                            \
         D(d) ", " A(a) ", " B(b) ", " C(c) ";")
#define SHAPE(shape, A16, B16, A8, B8)                                                             \
    LOADS("a", shape, "f16", V8) LOADS("b", shape, "f16", V8)                                      \
    LOADS("a", shape, "bf16", A16) LOADS("b", shape, "bf16", B16)                                  \
    LOADS("a", shape, "s8", A8) LOADS("b", shape, "u8", B8)                                        \
    SUMS(shape, "f16", V4) SUMS(shape, "f32", V8) LOAD_IN("row", "c", shape, "s32", V8, "64")      \
    WMMA(shape, "row", "col", "f16", "f32", "f32.f32", on(F16, F16, F32), V8, V8, V8, V8)          \
    WMMA(shape, "col", "row", "f16", "f16", "f16.f16", on(F16), V8, V8, V4, V4)                    \
    WMMA(shape, "row", "row", "f16", "f16", "f32.f16", on(F16), V8, V8, V4, V8)                    \
    WMMA(shape, "col", "col", "bf16", "f32", "f32.bf16.bf16.f32", on(BF16, BF16, F32), A16, B16,   \
         V8, V8)                                                                                   \
    WMMA(shape, "row", "row", "s8", "s32", "s32.s8.s8.s32.satfinite", on(BITS, BITS, NEAR_LIMITS), \
         A8, B8, V8, V8)                                                                           \
    CASE("wmma.mma." shape " of copies that differ", on(F16, F16, F32),                            \
         "wmma.mma.sync.aligned.row.col." shape ".f32.f32 " V8(d) "," V8(a) "," V8(b) "," V8(c) ";")
SHAPE("m16n16k16", V4, V4, V2, V2)
SHAPE("m32n8k16", V8, V2, V4, V1)
SHAPE("m8n32k16", V2, V8, V1, V4)
LOADS("a", "m16n16k8", "tf32", V4)
LOADS("b", "m16n16k8", "tf32", V4)
SUMS("m16n16k8", "f32", V8)
WMMA("m16n16k8", "row", "row", "tf32", "f32", "f32.tf32.tf32.f32", on(F32), V4, V4, V8, V8)
LOAD_IN("row", "a", "m8n8k32", "s4", V1, "64")
LOAD_IN("col", "b", "m8n8k32", "u4", V1, "64")
SUMS("m8n8k32", "s32", V2)
WMMA("m8n8k32", "row", "col", "s4", "s32", "s32.s4.s4.s32", on(BITS), V1, V1, V2, V2)
CASE("wmma.mma of b1", on(BITS),
     WMMA_LOAD("a", "row", "m8n8k128", "b1", V1(a), "[ga], 256")
     WMMA_LOAD("b", "col", "m8n8k128", "b1", V1(b), "[gb]")
     WMMA_LOAD("c", "row", "m8n8k128", "s32", V2(c), "[gc]")
     "wmma.mma.xor.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32 {d0, d1}, {a0}, {b0}, {c0, c1};")
#define WIDE_WMMA(left, right)                                                                     \
    CASE("wmma.mma." left "." right " of f64", on(F64),                                            \
         WIDE(WMMA_LOAD("a", left, "m8n8k4", "f64", V1(x), "[ga], 16")                             \
              WMMA_LOAD("b", right, "m8n8k4", "f64", V1(y), "[gb]")                                \
              WMMA_LOAD("c", left, "m8n8k4", "f64", V2(z), "[gc]")                                 \
              "wmma.mma.sync.aligned." left "." right ".m8n8k4.rn.f64.f64.f64.f64 "                \
              "{w0, w1}, {x0}, {y0}, {z0, z1}; mov.b64 w2, x0; mov.b64 w3, y0;"                    \
              "wmma.store.d.sync.aligned." right ".m8n8k4.f64 [gs], {w0, w1};"))
WIDE_WMMA("row", "col")
WIDE_WMMA("col", "row")
// clang-format on
