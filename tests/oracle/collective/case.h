// A case is some lines of PTX, which run on seeded inputs. These registers are ready for them:
//
//   ga, gb, gc     three arrays in global memory       pa, pb, pc   the thread's 32 bytes in each
//   a0-7, b0-7, c0-7   those bytes                     d0-7         results, which begin as 0
//   s, gs          shared memory, and its generic address: 16 KB of A, and then 16 KB of B
//   ps             the thread's 32 bytes of it         bar          room for an mbarrier
//   e0-3           metadata of sparse matrices: ordered, for tf32, in any order, and random bits
//   k0-11, gm      the case's numbers and tensor map   t, r, first  thread, tile, and whether t is
//   0
//
// What counts is the results, and all that has changed in shared memory and in C.
#pragma once

#include <cstdint>
#include <cuda.h>
#include <string>
#include <vector>

const int ARRAY_WORDS = 16384, SHARED_WORDS = 8192, MOST_TILES = 4, MOST_THREADS = 512;

// The types hold small integers, so that their sums are exact in any order.
enum Fill {
    BITS,
    FEW,
    NEAR_LIMITS,
    E4M3,
    E5M2,
    F16,
    BF16,
    TF32, // With random bits where the type has none.
    F32,
    F64,
    REAL_F16,
    REAL_F32,
    REAL_F64,
    EDGE_F16,
    EDGE_BF16,
    EDGE_F32,
    EDGE_F64,
    RARE_EDGE_F16,
    TF32_TIES,
    FILLS
};

struct Arguments {
    const uint32_t *a, *b, *metadata;
    uint32_t *c, *results, *shared;
    const int32_t *numbers;
    CUtensorMap *map;
};

struct Tensor {
    CUtensorMapDataType type;
    std::vector<cuuint64_t> sizes, strides;
    std::vector<cuuint32_t> box; // For im2col, the channels and the pixels.
    CUtensorMapSwizzle swizzle;
    std::vector<cuuint32_t> steps = {1, 1, 1, 1, 1};
    bool fills_with_nan;
    std::vector<int> lower, upper; // The corners, for im2col.
};

struct Case {
    Fill a, b, c;
    int threads = 32, tiles = 1, cluster = 1;
    bool is_rounded = false; // Its sums are inexact, so its results are printed and not digested.
    std::vector<int32_t> numbers;
    Tensor tensor = {};
    std::string name;
    void (*kernel)(Arguments) = nullptr;

    Case &in_clusters(int of_tiles, int all_tiles) {
        cluster = of_tiles, tiles = all_tiles;
        return *this;
    }
    Case &rounded() {
        is_rounded = true;
        return *this;
    }
    Case &with(std::vector<int32_t> given, Tensor map = {}) {
        numbers = given, tensor = map;
        return *this;
    }
};

inline Case on(Fill a, Fill b, Fill c, int threads = 32) {
    return {a, b, c, threads};
}
inline Case on(Fill all, int threads = 32) {
    return on(all, all, all, threads);
}

static std::vector<Case> cases;

inline bool add(std::string name, Case added, void (*kernel)(Arguments)) {
    added.name = name, added.kernel = kernel;
    cases.push_back(added);
    return true;
}

// Each tile takes its inputs from further on.
__host__ __device__ inline uint32_t first_shared(const uint32_t *a, const uint32_t *b, int tile,
                                                 int word) {
    return (word < SHARED_WORDS / 2 ? a : b)[word % (SHARED_WORDS / 2) + tile * 1024];
}

__device__ __noinline__ uint32_t *fill_shared(const uint32_t *a, const uint32_t *b) {
    extern __shared__ char dynamic[];
    auto *words = (uint32_t *)(dynamic + (-__cvta_generic_to_shared(dynamic) & 1023));
#pragma unroll 1
    for (int word = threadIdx.x; word < SHARED_WORDS; word += blockDim.x)
        words[word] = first_shared(a, b, blockIdx.x, word);
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    return words;
}

__device__ __noinline__ void save_shared(uint32_t *to, const uint32_t *words) {
    __syncthreads();
#pragma unroll 1
    for (int quad = threadIdx.x; quad < SHARED_WORDS / 4; quad += blockDim.x)
        ((uint4 *)to)[blockIdx.x * SHARED_WORDS / 4 + quad] = ((const uint4 *)words)[quad];
}

#define LOAD8(name, from)                                                                          \
    "ld.global.v4.b32 " V4(name) ", [" from "];"                                                   \
                                 "ld.global.v4.b32 " UPPER4(name) ", [" from "+16];"
#define V1(n) "{" #n "0}"
#define V2(n) "{" #n "0, " #n "1}"
#define V4(n) "{" #n "0, " #n "1, " #n "2, " #n "3}"
#define UPPER4(n) "{" #n "4, " #n "5, " #n "6, " #n "7}"
#define V8(n) "{" #n "0, " #n "1, " #n "2, " #n "3, " #n "4, " #n "5, " #n "6, " #n "7}"

// clang-format off
#define KERNEL(id, text)                                                                           \
    __global__ void id(Arguments given) {                                                          \
        uint32_t *words = fill_shared(given.a, given.b);                                           \
        asm volatile(                                                                              \
            "{ .reg .b32 t, r, s, ps, bar, i, j, a<8>, b<8>, c<8>, d<8>, e<4>, k<12>;"             \
            ".reg .b64 ga, gb, gc, gm, gs, pa, pb, pc, own, u, v, x<8>, y<4>, z<4>, w<4>;"         \
            ".reg .b16 h<8>; .reg .pred p, q, first;\n"                                            \
            "mov.b64 ga, %0; mov.b64 gb, %1; mov.b64 gc, %2; mov.b64 gm, %3; mov.b64 gs, %4;"      \
            "cvta.to.shared.u64 u, gs; cvt.u32.u64 s, u; add.u32 bar, s, 32768;"                   \
            "mov.u32 t, %%tid.x; mov.u32 r, %%ctaid.x; setp.eq.u32 first, t, 0;"                   \
            "mov.u32 i, %%ntid.x; mad.lo.u32 i, i, r, t; mul.wide.u32 own, i, 32;"                 \
            "add.u64 pa, ga, own; add.u64 pb, gb, own; add.u64 pc, gc, own;"                       \
            "mad.lo.u32 ps, t, 32, s; add.u64 u, %5, own;\n"                                       \
            LOAD8(a, "pa") LOAD8(b, "pb") LOAD8(c, "pc") LOAD8(k, "%6")                            \
            "mov.b32 d0, 0; mov.b32 d1, 0; mov.b32 d2, 0; mov.b32 d3, 0;"                          \
            "ld.global.v4.b32 {k8, k9, k10, k11}, [%6+32]; ld.global.v4.b32 " V4(e) ", [u];"       \
            "mov.b32 d4, 0; mov.b32 d5, 0; mov.b32 d6, 0; mov.b32 d7, 0;\n"                        \
            text                                                                                   \
            "\nadd.u64 u, %7, own; st.global.v4.b32 [u], " V4(d) ";"                               \
            "st.global.v4.b32 [u+16], " UPPER4(d) "; }"                                            \
            :: "l"(given.a), "l"(given.b), "l"(given.c), "l"(given.map), "l"(words),               \
               "l"(given.metadata), "l"(given.numbers), "l"(given.results) : "memory");            \
        save_shared(given.shared, words);                                                          \
    }
#define NUMBERED_CASE(number, name, setup, text)                                                   \
    KERNEL(kernel_##number, text)                                                                  \
    static bool added_##number = add(name, setup, kernel_##number);
#define COUNTED_CASE(number, name, setup, text) NUMBERED_CASE(number, name, setup, text)
#define CASE(name, setup, text) COUNTED_CASE(__COUNTER__, name, setup, text)

// The inputs as 64-bit numbers x, y and z, and w as the results.
#define WIDE(text)                                                                                 \
    "ld.global.v2.b64 {x0, x1}, [pa]; ld.global.v2.b64 {x2, x3}, [pa+16];"                         \
    "ld.global.v2.b64 {x4, x5}, [pa+8192]; ld.global.v2.b64 {x6, x7}, [pa+8208];"                  \
    "mov.b64 y0, {b0, b1}; mov.b64 y1, {b2, b3}; mov.b64 y2, {b4, b5}; mov.b64 y3, {b6, b7};"      \
    "mov.b64 z0, {c0, c1}; mov.b64 z1, {c2, c3}; mov.b64 z2, {c4, c5}; mov.b64 z3, {c6, c7};"      \
    "mov.b64 w0, 0; mov.b64 w1, 0; mov.b64 w2, 0; mov.b64 w3, 0;" text                             \
    "mov.b64 {d0, d1}, w0; mov.b64 {d2, d3}, w1; mov.b64 {d4, d5}, w2; mov.b64 {d6, d7}, w3;"
// Appends p to the bits of a result.
#define NOTE(result) "selp.u32 j, 1, 0, p; mad.lo.u32 " #result ", " #result ", 2, j;"
#define ALONE(text) "{ @!first bra OTHERS;\n" text "\nOTHERS: bar.sync 0; }"
#define CLUSTER_SYNC "barrier.cluster.arrive; barrier.cluster.wait;"
#define INIT(count)                                                                                \
    "@first mbarrier.init.shared.b64 [bar], " #count ";"                                           \
    "fence.mbarrier_init.release.cluster; fence.proxy.async; bar.sync 0;"
#define EXPECT(bytes) "mbarrier.arrive.expect_tx.shared.b64 _, [bar], " #bytes ";"
// Gives up after a quarter of a second, and notes in d7 whether the first phase has ended.
#define WAIT                                                                                       \
    "{ .reg .b64 began, now; mov.u64 began, %%globaltimer;\n"                                      \
    "AGAIN: mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [bar], 0;"                      \
    "mov.u64 now, %%globaltimer; sub.u64 now, now, began;"                                         \
    "setp.lt.and.u64 q, now, 250000000, !p; @q bra AGAIN; }" NOTE(d7)
// clang-format on
