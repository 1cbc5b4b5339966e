// Prints a digest of each function's results, to compare ours with the toolkit's on the host.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstdio>
#include <cstring>

template <class T> uint64_t bits_of(T value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

template <class T> T from_bits(uint64_t bits) {
    T value;
    memcpy((void *)&value, &bits, sizeof value);
    return value;
}

// `a` is every number. `f` and `d` lie on, beside and between the ties.
#define DIGEST(T, expression)                                                                      \
    {                                                                                              \
        uint64_t digest = 0, random = 1;                                                           \
        for (uint32_t index = 0; index < 1 << 17; index++) {                                       \
            random = random * 6364136223846793005 + 1442695040888963407;                           \
            T a = from_bits<T>(index),                                                             \
              b = from_bits<T>(index >> 16 ? random >> 48 : index ^ (random >> 48 & 0x8003));      \
            float f = from_bits<float>((random >> 32 & ~0xfff) + index % 3 - 1);                   \
            double d = from_bits<double>(bits_of((double)float(a)) + (random >> 59 << 40) +        \
                                         index % 3 - 1);                                           \
            long long n = (long long)random >> index % 64;                                         \
            digest = (digest ^ digest >> 32 ^ bits_of(expression)) * 0x9e3779b97f4a7c15;           \
        }                                                                                          \
        printf("%s %s %lx\n", #T, #expression, digest);                                            \
    }

// clang-format off
#define ROUNDINGS(T, name, value) \
    DIGEST(T, name##_rn(value)) DIGEST(T, name##_rz(value)) \
    DIGEST(T, name##_ru(value)) DIGEST(T, name##_rd(value))
#define ALL(T, word) \
    ROUNDINGS(T, __float2##word, f) DIGEST(T, __double2##word(d)) DIGEST(T, __##word##2float(a)) \
    DIGEST(T, T((int)n)) DIGEST(T, T((unsigned)n)) DIGEST(T, T(n)) DIGEST(T, T((short)n)) \
    DIGEST(T, T((unsigned long long)n)) DIGEST(T, (int)a) DIGEST(T, (unsigned)a) \
    DIGEST(T, (short)a) DIGEST(T, (unsigned short)a) DIGEST(T, (signed char)a) \
    DIGEST(T, (unsigned char)a) DIGEST(T, (long long)a) DIGEST(T, (unsigned long long)a) \
    DIGEST(T, (bool)a) DIGEST(T, a + b) DIGEST(T, a - b) DIGEST(T, a * b) DIGEST(T, a / b) \
    DIGEST(T, -a) DIGEST(T, __habs(a)) DIGEST(T, __hadd_sat(a, b)) DIGEST(T, __hmul_sat(a, b)) \
    DIGEST(T, __hmin(a, b)) DIGEST(T, __hmax(a, b)) DIGEST(T, __hmax_nan(a, b)) \
    DIGEST(T, a == b) DIGEST(T, a != b) DIGEST(T, a < b) DIGEST(T, __hne(a, b)) \
    DIGEST(T, __hgeu(a, b)) DIGEST(T, __hisinf(a)) DIGEST(T, __hisnan(a)) \
    DIGEST(T, __hle2(T##2(a, b), T##2(b, a))) DIGEST(T, T##2(a, b) != T##2(b, b))
// clang-format on

int main() {
    ALL(__half, half)
    ALL(__nv_bfloat16, bfloat16)
    ROUNDINGS(__half, __int2half, (int)n)
    ROUNDINGS(__half, __ull2half, n)
}
