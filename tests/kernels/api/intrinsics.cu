#include "cases.h"

#include <climits>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math_constants.h>

static_assert(alignof(float4) == 16 && alignof(float3) == 4 && alignof(char4) == 4, "");
static_assert(alignof(double2) == 16 && alignof(double4_32a) == 32 && sizeof(half2) == 4, "");

DEVICE_CASE(bits, 1) {
    assert(__popc(0xf0f) == 8 && __clz(0) == 32 && __clzll(1) == 63 && __ffs(0) == 0 &&
           __ffs(8) == 4);
    assert(__brev(6) == 0x60000000 && __brevll(1) == 1ull << 63);
    assert(__fns(0x2a, 0, 2) == 3 && __fns(0x2a, 4, -2) == 1 && __fns(0x2a, 0, 4) == ~0u);
    assert(__byte_perm(0x33221100, 0x77665544, 0x7150) == 0x77115500);
    assert(__funnelshift_l(0x80000000, 1, 33) == 3 && __funnelshift_lc(5, 1, 33) == 5);
    assert(__funnelshift_r(2, 1, 33) == 0x80000001 && __funnelshift_rc(5, 1, 99) == 1);
    assert(__mul24(0x1ffffff, 3) == -3 && __umul24(0x1000002, 3) == 6 && __mulhi(-1, 1) == -1);
    assert(__umul64hi(1ull << 63, 6) == 3 && __hadd(INT_MAX, INT_MAX) == INT_MAX &&
           __rhadd(1, 2) == 2);
    assert(__sad(INT_MIN, INT_MAX, 0) == ~0u && min(-1, 1u) == 1 && max(-1ll, 1ll) == 1);
}

DEVICE_CASE(lanes_of_a_word, 1) {
    assert(__vadd4(0xff017f80, 0x01010180) == 0x00028000 &&
           __vaddss4(0xff017f80, 0x01010180) == 0x00027f80);
    assert(__vaddus2(0xffff0001, 0x00020002) == 0xffff0003 && __vsubus4(0x0105, 0x0203) == 2);
    assert(__vcmplts4(0x80000102, 0x00000201) == 0xff00ff00 &&
           __vsetgtu2(0x80000001, 0x00010001) == 0x10000);
    assert(__vabs4(0x80ff) == 0x8001 && __vabsss4(0x80ff) == 0x7f01 && __vnegss2(0x8000) == 0x7fff);
    assert(__vavgs4(0xff01, 0xfe02) == 0xfe02 && __vhaddu4(1, 2) == 1 && __vmaxs2(0xffff, 1) == 1);
    assert(__vsadu4(0xff000005, 0x00ff0001) == 514 && __vsads4(0x80, 0x7f) == 255);
    assert(__dp4a(make_char4(1, -2, 3, 4), make_char4(5, 6, -7, 8), 100) == 104);
    assert(__dp4a(0xffu, 2u, 1u) == 511 && __dp2a_hi(0x0002ffff, 0x05030000, 0) == 7);
}

DEVICE_CASE(conversions_saturate, 1) {
    assert(__float2int_rn(2.5f) == 2 && __float2int_ru(2.1f) == 3 && __float2int_rd(-2.1f) == -3);
    assert(__float2int_rz(-2.9f) == -2 && __float2int_rz(3e9f) == INT_MAX &&
           __float2int_rn(-3e9f) == INT_MIN);
    assert(__float2uint_rn(-1) == 0 && __float2uint_rz(5e9f) == UINT_MAX &&
           __double2ull_rz(1e30) == ~0ull);
    assert(__float2int_rn(CUDART_NAN_F) == 0 && __float2ll_rn(CUDART_NAN_F) == LLONG_MIN);
    assert(__int2float_rd(16777217) == 16777216 && __int2float_ru(16777217) == 16777218);
    assert(__ull2float_rz(~0ull) < 0x1p64f && __ull2double_ru(~0ull) == 0x1p64);
    assert(__double2float_rz(1e300) == CUDART_MAX_NORMAL_F &&
           __float_as_int(CUDART_NAN_F) == INT_MAX);
    assert(__hiloint2double(__double2hiint(-0.1), __double2loint(-0.1)) == -0.1);
}

DEVICE_CASE(arithmetic_rounds_as_told, 1) {
    assert(__fadd_ru(1, 1e-30f) == nextafterf(1, 2) && __fadd_rd(1, 1e-30f) == 1 &&
           __fsub_rz(1, 1e-30f) < 1);
    assert(__ddiv_ru(1, 3) == nextafter(__ddiv_rd(1, 3), 1.0) && __frcp_rd(3) < __frcp_ru(3));
    assert(__dsqrt_rd(2) < __dsqrt_ru(2) && __fmaf_ru(1, 1, 1e-30f) > 1 &&
           __fmul_rd(0.1f, 0.1f) < __fmul_ru(0.1f, 0.1f));
    volatile float tiny = 1e-30f;
    assert(1 + tiny == 1 && 1 - tiny == 1);
}

__device__ bool is_near(double value, double exact) {
    return fabs(value - exact) <= 1e-15 * fabs(exact);
}

DEVICE_CASE(maths, 1) {
    float sine, cosine;
    sincospif(1.5f, &sine, &cosine);
    assert(sine == -1 && cosine == 0 && sinpi(1e300) == 0 && cospi(3.0) == -1 &&
           is_near(sinpi(1 / 6.0), 0.5));
    assert(rsqrtf(16) == 0.25f && rcbrt(-8.0) == -0.5 && norm3df(2, 3, 6) == 7 &&
           rhypot(3.0, 4.0) == 0.2);
    assert(is_near(erfinv(0.5), 0.4769362762044699) &&
           is_near(erfinv(-1e-200), -8.86226925452758e-201));
    assert(is_near(normcdfinv(0.975), 1.959963984540054) &&
           is_near(normcdfinv(1e-300), -37.0470962993612));
    assert(is_near(normcdf(-1.0), 0.15865525393145705) &&
           is_near(erfcx(1000.0), 5.641893014533876e-4));
    assert(erfinvf(1) == CUDART_INF_F && isnan(erfinvf(2)) && normcdfinvf(0.5f) == 0 &&
           erfcinv(2.0) == -CUDART_INF);
    assert(__expf(0) == 1 && __log2f(8) == 3 && __powf(2, 3) == 8 && isnan(__powf(-2, 2)));
    assert(__fdividef(1, 4) == 0.25f && __fdividef(1e38f, 1e38f) == 0);
    assert(__saturatef(CUDART_NAN_F) == 0 && __saturatef(2) == 1 && min(1.5f, CUDART_NAN) == 1.5);
    cuComplex quotient = cuCdivf(make_cuComplex(-5e30f, 10e30f), make_cuComplex(3e30f, 4e30f));
    assert(fabsf(cuCrealf(quotient) - 1) < 1e-6f && fabsf(cuCimagf(quotient) - 2) < 1e-6f);
}

DEVICE_CASE(results_count_as_written, 1) {
    __shared__ float sine, cosine;
    __shared__ float2 pair;
    __shared__ half sum;
    sincosf(0, &sine, &cosine);
    pair = make_float2(sine, cosine);
    sum = __hadd(half(pair.x), half(pair.y));
    assert(float(sum) == 1);
}

DEVICE_CASE(halves, 1) {
    assert(__half_as_ushort(0.1f) == 0x2e66 && __bfloat16_as_ushort(0.1f) == 0x3dcd);
    assert(__hisinf(half(65520.f)) == 1 && __float2half_rz(1e9f) == CUDART_MAX_NORMAL_FP16);
    assert(__half_as_ushort(__float2half_ru(1e-30f)) == 1 && __half2short_rn(60000.f) == SHRT_MAX);
    // The product is a tie, which only the smallest addend breaks.
    nv_bfloat16 speck = CUDART_MIN_DENORM_BF16;
    assert(float(__hfma(nv_bfloat16(7), nv_bfloat16(37), -speck)) == 258 &&
           float(nv_bfloat16(7) * nv_bfloat16(37)) == 260);
    half2 pair = __hfma2(__floats2half2_rn(1, 2), __float2half2_rn(3), make_half2(1, -8));
    assert(__low2float(pair) == 4 && __high2float(pair) == -2 &&
           __hgt2_mask(pair, half2(0, 0)) == 0xffff);
    pair /= half2(2, 4);
    assert(pair == half2(2, -0.5f) && hsqrt(half(9)) == half(3) && h2rcp(pair) == half2(0.5f, -2));
    assert(__hfma_relu(half(-1), half(1), half(0)) == half(0) &&
           __hadd_sat(half(1), half(1)) == half(1));
}

DEVICE_CASE(halves_in_a_warp, 32) {
    __shared__ half2 sum;
    if (!threadIdx.x)
        sum = half2(0, 0);
    __syncwarp();
    half2 own(threadIdx.x, 1);
    atomicAdd(&sum, own);
    assert(__shfl_xor_sync(~0u, own, 1) == half2(threadIdx.x ^ 1, 1));
    __syncwarp();
    assert(sum == half2(496, 32));
}
