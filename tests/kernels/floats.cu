// Kernels for the NaN and infinity gates. Each runs as one tile of 128 threads, and most give
// thread t the numbers x[4t] to x[4t + 3].
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#define KERNEL(name, type) extern "C" __global__ void name(const type *x, type *y)
#define T threadIdx.x
#define A x[4 * T]
#define B x[4 * T + 1]
#define C x[4 * T + 2]
#define D x[4 * T + 3]

KERNEL(origins, float) {
    float q = A / B; // QUOTIENT
    float passed = q * 3 + 1;
    float root = sqrtf(C); // ROOT
    y[T] = passed + root * passed;
}

KERNEL(doubles, double) {
    double difference = A - B; // DIFFERENCE
    y[T] = difference * C;     // DOUBLE_PRODUCT
}

KERNEL(swallowed, float) {
    float a = A;
    float larger = fmaxf(a, B); // MAXIMUM
    int whole = C;              // INTEGER
    bool is_less = D < 2;       // COMPARISON
    y[T] = larger + whole + is_less + a;
}

__device__ __noinline__ float twice(float value) {
    return value + value;
}

KERNEL(passed_on, float) {
    float q = A / B; // BEFORE_SHUFFLE
    y[T] = twice(__shfl_xor_sync(~0u, q, 1)) * 3;
}

KERNEL(masked, float) {
    __shared__ float partial[128];
    float value = T < 100 ? A : -INFINITY;
    float largest = fmaxf(-INFINITY, value * 2); // MASKED
    partial[T] = largest;
    __syncthreads();
    y[T] = expf(value - fmaxf(partial[T % 64], partial[64 + T % 64]));
}

KERNEL(library, float) {
    float logarithm = logf(A); // LOGARITHM
    float tangent = tanhf(B);
    float power = expf(C); // EXPONENTIAL
    y[T] = logarithm + tangent + power;
}

KERNEL(discarded, float) {
    float a = A, b = B, ratio;
    asm("{.reg .pred p; .reg .f32 q; div.full.f32 q, %1, %2; setp.neu.f32 p, %2, 0.0;"
        "selp.f32 %0, q, 0.0, p;}"
        : "=f"(ratio)
        : "f"(a), "f"(b));
    y[T] = ratio;
}

// ptxas fuses each of these sums with its product, though stores and gates lie between.
KERNEL(fused, float) {
    float a = A, b = B, c = C, d = D, product, quotient;
    asm("mul.f32 %0, %1, %2;" : "=f"(product) : "f"(a), "f"(b)); // FUSED_PRODUCT
    asm("div.full.f32 %0, %1, %2;" : "=f"(quotient) : "f"(c), "f"(d));
    asm volatile("st.f32 [%0], %1;" ::"l"(y + 128 + T), "f"(c - d));
    asm volatile("sub.f32 %0, %1, %2;" : "=f"(c) : "f"(c), "f"(product));
    asm volatile("add.f32 %0, %1, %2;" : "=f"(d) : "f"(quotient), "f"(d));
    y[T] = c;
    y[256 + T] = d;
}

KERNEL(outer, float) {
    float sums[16] = {};
#pragma unroll 1
    for (int k = 0; k < blockDim.x / 64; k++) {
        const float *factors = &A + 512 * k;
#pragma unroll
        for (int i = 0; i < 16; i++)
            sums[i] += factors[i / 4] * (factors[i % 4] - 1); // OUTER
    }
    for (int i = 0; i < 16; i++)
        y[16 * T + i] = sums[i];
}

#define INSTRUCTION(name, type, bits, letter, text)                                                \
    KERNEL(name, type) {                                                                           \
        const bits *from = reinterpret_cast<const bits *>(&A);                                     \
        bits result;                                                                               \
        asm(text : "=" letter(result) : letter(from[0]), letter(from[1]));                         \
        reinterpret_cast<bits *>(y)[T] = result;                                                   \
    }

INSTRUCTION(halves, half, short, "h", "mul.f16 %0, %1, %2;")
INSTRUCTION(half_pairs, half, int, "r", "{.reg .b32 t; mul.f16x2 t, %1, %2; add.f16x2 %0, t, %1;}")
INSTRUCTION(bfloats, nv_bfloat16, short, "h", "mul.bf16 %0, %1, %2;")
INSTRUCTION(bfloat_pairs, nv_bfloat16, int, "r", "mul.bf16x2 %0, %1, %2;")
INSTRUCTION(narrowed, float, int, "r", "cvt.rn.f16x2.f32 %0, %2, %1;")
INSTRUCTION(tf32s, float, int, "r", "cvt.rna.tf32.f32 %0, %1;")
INSTRUCTION(fp8s, float, int, "r",
            "{.reg .b16 t; cvt.rn.satfinite.e4m3x2.f32 t, %2, %1; cvt.rn.f16x2.e4m3x2 %0, t;}")
INSTRUCTION(approximate, float, int, "r",
            "{.reg .b32 s, t; lg2.approx.f32 s, %1; rcp.approx.f32 t, %2; add.f32 %0, s, t;}")

KERNEL(atomic, float) {
    y[T] = A;
    atomicAdd(&y[T], B);
}

KERNEL(fragments, half) {
    const unsigned *a = reinterpret_cast<const unsigned *>(&A);
    const unsigned *b = a + 256;
    unsigned low = 0, high = 0;
    asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3}, {%4}, {%0, %1};" // MMA
        : "+r"(low), "+r"(high)
        : "r"(a[0]), "r"(a[1]), "r"(b[0]));
    reinterpret_cast<uint2 *>(y)[T] = {low, high};
}

KERNEL(whole_warps, half) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    load_matrix_sync(a, x + T / 32 * 256, 16);
    load_matrix_sync(b, x + 1024, 16);
    mma_sync(sum, a, b, sum);
    store_matrix_sync(reinterpret_cast<float *>(y) + T / 32 * 256, sum, 16, mem_row_major);
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
KERNEL(warp_group, half) {
    __shared__ __align__(128) half b[128];
    b[T] = x[1024 + T];
    asm volatile("fence.proxy.async;");
    __syncthreads();
    uint4 a = reinterpret_cast<const uint4 *>(x)[T];
    unsigned long long matrix = __cvta_generic_to_shared(b) >> 4 | 8ull << 16 | 8ull << 32;
    float4 sum = {};
    asm volatile( // WGMMA
        "wgmma.fence.sync.aligned;"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, {%4,%5,%6,%7}, %8, "
        "1,1,1,0;"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, {%4,%5,%6,%7}, %8, "
        "1,1,1,0;"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
        : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(matrix)
        : "memory");
    reinterpret_cast<float4 *>(y)[T] = {sum.x * 2, sum.y, sum.z, sum.w};
}
#endif
