// wgmma. The case's first four numbers are the descriptors of A and B, which become x0 and x1.
#pragma once

#include "case.h"

struct Described {
    int swizzle; // In bytes, or 0.
    int leading, stride, start, base;
};

inline Case described(Case setup, Described a, Described b) {
    b.start += SHARED_WORDS * 2;
    setup.threads = std::max(setup.threads, 128);
    for (Described matrix : {a, b}) {
        uint32_t mode = matrix.swizzle == 128  ? 1
                        : matrix.swizzle == 64 ? 2
                        : matrix.swizzle       ? 3
                                               : 0;
        setup.numbers.push_back(matrix.start >> 4 | matrix.leading >> 4 << 16);
        setup.numbers.push_back(matrix.stride >> 4 | matrix.base << 17 | mode << 30);
    }
    return setup;
}

inline Case plain(Fill a, Fill b, Fill c, int threads = 128) {
    return described(on(a, b, c, threads), {0, 128, 512}, {128, 16, 1024, 32});
}

// clang-format off
#define WGMMA(form, operands)                                                                      \
    LOAD8(d, "pc") "bfe.u32 i, s, 4, 14; add.u32 k0, k0, i; add.u32 k2, k2, i;"                    \
    "mov.b64 x0, {k0, k1}; mov.b64 x1, {k2, k3}; setp.eq.u32 p, r, 0; setp.ne.u32 q, r, 0;"        \
    "wgmma.fence.sync.aligned; wgmma.mma_async" form " " operands ";"                              \
    "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
#define DENSE(form, setup, operands)                                                               \
    CASE("wgmma." form " " operands, setup, WGMMA(".sync.aligned." form, operands))
#define SPARSE_GROUP(form, setup, operands)                                                        \
    CASE("wgmma.sp." form " " operands, setup, WGMMA(".sp.sync.aligned." form, operands))
DENSE("m64n16k16.f32.f16.f16", plain(F16, F16, F32), V8(d) ", x0, x1, p, 1, 1, 0, 0")
DENSE("m64n16k16.f32.f16.f16", plain(F16, F16, F32), V8(d) ", x0, x1, q, -1, 1, 0, 0")
DENSE("m64n16k16.f32.f16.f16", plain(F16, F16, F32, 256), V8(d) ", " V4(a) ", x1, p, 1, -1, 0")
DENSE("m64n8k16.f32.bf16.bf16", plain(BF16, BF16, F32), V4(d) ", " V4(a) ", x1, 1, -1, -1, 1")
DENSE("m64n32k16.f16.f16.f16", plain(F16, F16, F16), V8(d) ", x0, x1, p, 1, 1, 0, 0")
DENSE("m64n16k8.f32.tf32.tf32", plain(TF32, TF32, F32), V8(d) ", x0, x1, p, 1, 1")
DENSE("m64n16k8.f32.tf32.tf32", plain(TF32, TF32, F32), V8(d) ", " V4(a) ", x1, p, -1, 1")
DENSE("m64n16k32.f32.e4m3.e5m2", plain(E4M3, E5M2, F32), V8(d) ", x0, x1, p, 1, -1")
DENSE("m64n16k32.f16.e5m2.e4m3", plain(E5M2, E4M3, F16), V4(d) ", " V4(a) ", x1, p, 1, 1")
DENSE("m64n16k32.s32.s8.u8", plain(BITS, BITS, BITS), V8(d) ", x0, x1, p")
DENSE("m64n16k32.satfinite.s32.u8.s8", plain(BITS, BITS, NEAR_LIMITS), V8(d) ", " V4(a) ", x1, p")
DENSE("m64n16k256.s32.b1.b1.and.popc", plain(BITS, BITS, BITS), V8(d) ", x0, x1, p")
CASE("wgmma of real f16", plain(REAL_F16, REAL_F16, REAL_F32).rounded(),
     WGMMA(".sync.aligned.m64n8k16.f32.f16.f16", V4(d) ", x0, x1, p, 1, 1, 0, 0"))
SPARSE_GROUP("m64n16k32.f32.f16.f16", plain(F16, F16, F32), V8(d) ", x0, x1, e0, 0, p, 1, 1, 0, 0")
SPARSE_GROUP("m64n16k32.f32.f16.f16", plain(F16, F16, F32), V8(d) ", x0, x1, e0, 1, p, 1, 1, 1, 1")
SPARSE_GROUP("m64n16k32.f32.f16.f16", described(on(F16, F16, F32), {}, {0, 128, 512}),
             V8(d) ", " V4(a) ", x1, e0, 1, p, 1, 1, 0")
SPARSE_GROUP("m64n16k32.f32.bf16.bf16", described(on(BF16, BF16, F32), {}, {32, 1024, 256}),
             V8(d) ", " V4(a) ", x1, e0, 0, p, 1, 1, 0")
SPARSE_GROUP("m64n16k16.f32.tf32.tf32", plain(F32, F32, F32), V8(d) ", x0, x1, e1, 1, p, 1, 1")
SPARSE_GROUP("m64n16k64.s32.s8.s8", plain(BITS, BITS, BITS), V8(d) ", x0, x1, e0, 0, p")
SPARSE_GROUP("m64n16k64.f32.e4m3.e4m3", plain(E4M3, E4M3, F32), V8(d) ", x0, x1, e0, 0, p, 1, 1")

// The 32 registers of a product of 128 columns go to C.
#define EIGHT(n) #n "0, " #n "1, " #n "2, " #n "3, " #n "4, " #n "5, " #n "6, " #n "7"
#define SAVE8(n, at)                                                                               \
    "st.global.v4.b32 [pc+" #at "], " V4(n) "; st.global.v4.b32 [pc+16+" #at "], " UPPER4(n) ";"
#define BROAD(transposes)                                                                          \
    "{ .reg .b32 m<8>, n<8>, o<8>;"                                                                \
    WGMMA(".sync.aligned.m64n128k16.f16.f16.f16",                                                  \
          "{" EIGHT(d) ", " EIGHT(m) ", " EIGHT(n) ", " EIGHT(o) "}, x0, x1, 0, 1, 1, " transposes)\
    SAVE8(m, 0) SAVE8(n, 4096) SAVE8(o, 8192) "}"
KERNEL(along_k, BROAD("0, 0"))
KERNEL(across_k, BROAD("1, 1"))
// clang-format on

static bool added_layouts = [] {
    auto add_layout = [](std::string name, Described a, Described b, void (*kernel)(Arguments)) {
        add("wgmma " + name + " with swizzle " + std::to_string(a.swizzle),
            described(on(F16), a, b), kernel);
    };
    add_layout("K-major", {0, 128, 256}, {0, 2048, 128, 16}, along_k);
    add_layout("MN-major", {0, 128, 256}, {0, 2048, 128, 16}, across_k);
    for (int bytes : {32, 64, 128}) {
        int atom = 8 * bytes;
        add_layout("K-major", {bytes, 16, 2 * atom}, {bytes, 16, atom, bytes - 32}, along_k);
        add_layout("MN-major", {bytes, atom, 4096}, {bytes, 2 * atom, atom, 1024}, across_k);
        add_layout("K-major from a later row", {bytes, 16, atom, 384}, {bytes, 16, atom}, along_k);
        add_layout("K-major with a base offset", {bytes, 16, atom, 384, 3}, {bytes, 16, atom},
                   along_k);
    }
    return true;
}();
