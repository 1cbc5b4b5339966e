// CUDA's own conversions, on the host. Writes the floats in each bit pattern of the named type.
#include <cstdio>
#include <cstring>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

template <class Wide, class T> Wide widen(T value) {
    return static_cast<Wide>(value);
}
template <> float2 widen(__half2 value) {
    return __half22float2(value);
}
template <> float2 widen(__nv_bfloat162 value) {
    return __bfloat1622float2(value);
}

// Each pattern is read from the standard input, in as many bytes as the type has.
template <class T, class Wide> int convert() {
    T value;
    while (fread(static_cast<void *>(&value), sizeof value, 1, stdin) == 1) {
        Wide wide = widen<Wide>(value);
        fwrite(&wide, sizeof wide, 1, stdout);
    }
    return 0;
}

#define OFFER(type, wide)                                                                          \
    if (!strcmp(argv[argc - 1], #type))                                                            \
        return convert<type, wide>();

#define OFFER_PACKS(bits, format)                                                                  \
    OFFER(__nv_fp##bits##_##format, float)                                                         \
    OFFER(__nv_fp##bits##x2_##format, float2)                                                      \
    OFFER(__nv_fp##bits##x4_##format, float4)

int main(int argc, char **argv) {
    OFFER(__half, float)
    OFFER(__half2, float2)
    OFFER(__nv_bfloat16, float)
    OFFER(__nv_bfloat162, float2)
    OFFER_PACKS(8, e4m3)
    OFFER_PACKS(8, e5m2)
    OFFER_PACKS(8, e8m0)
    OFFER_PACKS(6, e2m3)
    OFFER_PACKS(6, e3m2)
    OFFER_PACKS(4, e2m1)
    return 1;
}
