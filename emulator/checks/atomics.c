// CUDA's atomics and fences, and C++'s. All are really atomic, because host threads share memory.
#include "emulator/checks/detector.h"

#include <string.h>

#define CALLER __builtin_return_address(0)

// False after a fault. Nobody can race for a thread's own memory, which gives no area.
static inline bool admit(const volatile void *address, size_t size, bool writes, const void *caller,
                         tsrt_area **area) {
    *area = NULL;
    if (!tsrt_on_device() || tsrt_is_local(tsrt_thread(), (const void *)address))
        return true;
    *area = tsrt_admit(tsrt_thread(), (const uint8_t *)address, size, size, writes, caller);
    return *area;
}

// It comes before the operation, while the memory still has its old value.
static inline void announce(tsrt_area *area, const volatile void *address, size_t size,
                            tsrt_access_kind kind, const void *caller) {
    if (!area)
        return;
    if (tsrt_detects_races() && area->writable)
        tsrt_detect(tsrt_thread(), area,
                    &(tsrt_access){(uint8_t *)address, size, kind, false, caller});
    if (kind == TSRT_ATOMIC_READ)
        tsrt_poll(TS_POLLS_MEMORY, caller);
    else
        tsrt_progress++;
}

static void fence(bool is_for_tile) {
    __atomic_thread_fence(__ATOMIC_ACQ_REL);
    if (tsrt_detects_races() && tsrt_on_device())
        tsrt_detect_fence(tsrt_thread(), is_for_tile);
}

void __ts_fence(void) {
    fence(false);
}

void __ts_fence_block(void) {
    fence(true);
}

// Replaces `old`, at `address`, by the expression, and returns it.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define UPDATE(T, kind, expression)                                                                \
    tsrt_area *area;                                                                               \
    if (!admit(address, sizeof(T), true, CALLER, &area))                                           \
        return 0;                                                                                  \
    T old = *address, new = (expression);                                                          \
    announce(area, address, sizeof(T), is_same(&old, &new, sizeof(T)) ? TSRT_ATOMIC_READ : (kind), \
             CALLER);                                                                              \
    while (!__atomic_compare_exchange(address, &old, &new, false, __ATOMIC_SEQ_CST,                \
                                      __ATOMIC_SEQ_CST))                                           \
    new = (expression)

static inline bool is_same(const void *a, const void *b, size_t size) {
    return !memcmp(a, b, size);
}

#define SCOPES(T, name, kind, expression, ...)                                                     \
    T __ts_atomic_##name(volatile T *address, __VA_ARGS__) {                                       \
        UPDATE(T, kind, expression);                                                               \
        return old;                                                                                \
    }                                                                                              \
    T __ts_atomic_##name##_block(volatile T *address, __VA_ARGS__) {                               \
        UPDATE(T, (kind) == TSRT_ATOMIC ? TSRT_TILE_ATOMIC : (kind), expression);                  \
        return old;                                                                                \
    }
#define ATOMIC(T, name, expression) SCOPES(T, name, TSRT_ATOMIC, expression, T value)
#define SWAP(T, name) SCOPES(T, name, TSRT_SWAP, old == expected ? value : old, T expected, T value)
#define EXTREMES(T, type)                                                                          \
    ATOMIC(T, min_##type, value < old ? value : old)                                               \
    ATOMIC(T, max_##type, value > old ? value : old)
#define INTEGER(T, type)                                                                           \
    ATOMIC(T, add_##type, old + value)                                                             \
    ATOMIC(T, and_##type, (old & value))                                                           \
    ATOMIC(T, or_##type, old | value)                                                              \
    ATOMIC(T, xor_##type, old ^ value)                                                             \
    SCOPES(T, exchange_##type, TSRT_EXCHANGE, value, T value)                                      \
    SWAP(T, cas_##type)                                                                            \
    EXTREMES(T, type)

INTEGER(uint32_t, u32)
INTEGER(uint64_t, u64)
EXTREMES(int32_t, i32)
EXTREMES(int64_t, i64)
SWAP(uint16_t, cas_u16)
ATOMIC(uint32_t, subtract_u32, old - value)
ATOMIC(uint32_t, increment_u32, old >= value ? 0 : old + 1)
ATOMIC(uint32_t, decrement_u32, old == 0 || old > value ? value : old - 1)
ATOMIC(float, add_f32, old + value)
ATOMIC(double, add_f64, old + value)
SCOPES(float, exchange_f32, TSRT_EXCHANGE, value, float value)

static void fence_if_releasing(int order) {
    if (order >= __ATOMIC_RELEASE)
        fence(false);
}

void __tsan_atomic_thread_fence(int order) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    fence_if_releasing(order);
}

void __tsan_atomic_signal_fence(int order) {
    (void)order;
}

#define CXX_UPDATE(T, bits, name, kind, expression)                                                \
    T __tsan_atomic##bits##_##name(volatile T *address, T value, int order) {                      \
        fence_if_releasing(order);                                                                 \
        UPDATE(T, kind, expression);                                                               \
        return old;                                                                                \
    }
#define CXX_SWAP(T, bits, name)                                                                    \
    int __tsan_atomic##bits##_##name(volatile T *address, T *expected, T value, int order) {       \
        fence_if_releasing(order);                                                                 \
        UPDATE(T, TSRT_SWAP, old == *expected ? value : old);                                      \
        bool has_swapped = old == *expected;                                                       \
        if (!has_swapped)                                                                          \
            *expected = old;                                                                       \
        return has_swapped;                                                                        \
    }
#define CXX_ATOMICS(T, bits)                                                                       \
    T __tsan_atomic##bits##_load(const volatile T *address) {                                      \
        tsrt_area *area;                                                                           \
        if (!admit(address, sizeof(T), false, CALLER, &area))                                      \
            return 0;                                                                              \
        announce(area, address, sizeof(T), TSRT_ATOMIC_READ, CALLER);                              \
        return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                         \
    }                                                                                              \
    T __tsan_atomic##bits##_compare_exchange_val(volatile T *address, T expected, T value,         \
                                                 int order) {                                      \
        fence_if_releasing(order);                                                                 \
        UPDATE(T, TSRT_SWAP, old == expected ? value : old);                                       \
        return old;                                                                                \
    }                                                                                              \
    CXX_SWAP(T, bits, compare_exchange_strong)                                                     \
    CXX_SWAP(T, bits, compare_exchange_weak)                                                       \
    CXX_UPDATE(T, bits, store, TSRT_EXCHANGE, value)                                               \
    CXX_UPDATE(T, bits, exchange, TSRT_EXCHANGE, value)                                            \
    CXX_UPDATE(T, bits, fetch_add, TSRT_ATOMIC, old + value)                                       \
    CXX_UPDATE(T, bits, fetch_sub, TSRT_ATOMIC, old - value)                                       \
    CXX_UPDATE(T, bits, fetch_and, TSRT_ATOMIC, (old & value))                                     \
    CXX_UPDATE(T, bits, fetch_or, TSRT_ATOMIC, old | value)                                        \
    CXX_UPDATE(T, bits, fetch_xor, TSRT_ATOMIC, old ^ value)                                       \
    CXX_UPDATE(T, bits, fetch_nand, TSRT_ATOMIC, ~(old & value))
// NOLINTEND(bugprone-macro-parentheses)

CXX_ATOMICS(uint8_t, 8)
CXX_ATOMICS(uint16_t, 16)
CXX_ATOMICS(uint32_t, 32)
CXX_ATOMICS(uint64_t, 64)
