// Atomics and fences. Each is a direct call into the runtime, so that it is seen on the caller's
// line.
#pragma once

// In this file alone, these go to the runtime, which checks them when a CUDA thread calls.
__asm__(".set memcpy, __ts_memcpy\n"
        ".set memmove, __ts_memmove\n"
        ".set memset, __ts_memset\n"
        ".set malloc, __ts_malloc\n"
        ".set free, __ts_free");

void __threadfence_block() __asm__("__ts_fence_block");
void __threadfence() __asm__("__ts_fence");
void __threadfence_system() __asm__("__ts_fence");

#define __TS_SCOPES(T, name, symbol, ...)                                                          \
    T name(T *address, __VA_ARGS__) __asm__("__ts_atomic_" symbol);                                \
    T name##_system(T *address, __VA_ARGS__) __asm__("__ts_atomic_" symbol);                       \
    T name##_block(T *address, __VA_ARGS__) __asm__("__ts_atomic_" symbol "_block");
#define __TS_ATOMIC(T, name, symbol) __TS_SCOPES(T, name, symbol, T value)
#define __TS_BITWISE(T, bits)                                                                      \
    __TS_ATOMIC(T, atomicAnd, "and_u" #bits)                                                       \
    __TS_ATOMIC(T, atomicOr, "or_u" #bits)                                                         \
    __TS_ATOMIC(T, atomicXor, "xor_u" #bits)
#define __TS_EXTREMES(T, type)                                                                     \
    __TS_ATOMIC(T, atomicMin, "min_" #type)                                                        \
    __TS_ATOMIC(T, atomicMax, "max_" #type)
#define __TS_INTEGER(T, bits)                                                                      \
    __TS_ATOMIC(T, atomicAdd, "add_u" #bits)                                                       \
    __TS_ATOMIC(T, atomicExch, "exchange_u" #bits)                                                 \
    __TS_SCOPES(T, atomicCAS, "cas_u" #bits, T expected, T value)                                  \
    __TS_BITWISE(T, bits)

__TS_INTEGER(int, 32)
__TS_INTEGER(unsigned, 32)
__TS_INTEGER(unsigned long long, 64)
__TS_BITWISE(long long, 64)
__TS_EXTREMES(int, i32)
__TS_EXTREMES(unsigned, u32)
__TS_EXTREMES(long long, i64)
__TS_EXTREMES(unsigned long long, u64)
__TS_ATOMIC(int, atomicSub, "subtract_u32")
__TS_ATOMIC(unsigned, atomicSub, "subtract_u32")
__TS_ATOMIC(unsigned, atomicInc, "increment_u32")
__TS_ATOMIC(unsigned, atomicDec, "decrement_u32")
__TS_ATOMIC(float, atomicAdd, "add_f32")
__TS_ATOMIC(float, atomicExch, "exchange_f32")
__TS_ATOMIC(double, atomicAdd, "add_f64")
__TS_SCOPES(unsigned short, atomicCAS, "cas_u16", unsigned short expected, unsigned short value)

#undef __TS_INTEGER
#undef __TS_EXTREMES
#undef __TS_BITWISE
#undef __TS_ATOMIC
#undef __TS_SCOPES
