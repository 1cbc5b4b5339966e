// Barriers, and the primitives of a warp. Each is a direct call into the runtime, so that a thread
// that waits is seen on the caller's line.
#pragma once

void __syncthreads() __asm__("__ts_barrier");
int __syncthreads_count(int predicate) __asm__("__ts_barrier_count");
int __syncthreads_and(int predicate) __asm__("__ts_barrier_and");
int __syncthreads_or(int predicate) __asm__("__ts_barrier_or");
void __barrier_sync(unsigned id) __asm__("__ts_barrier_named");
void __barrier_sync_count(unsigned id, unsigned threads) __asm__("__ts_barrier_counted");
void __ts_grid_sync() __asm__("__ts_barrier_grid");

void __syncwarp(unsigned mask = 0xffffffff) __asm__("__ts_syncwarp");
unsigned __activemask() __asm__("__ts_activemask");
unsigned __ballot_sync(unsigned mask, int predicate) __asm__("__ts_ballot");
int __all_sync(unsigned mask, int predicate) __asm__("__ts_all");
int __any_sync(unsigned mask, int predicate) __asm__("__ts_any");
int __uni_sync(unsigned mask, int predicate) __asm__("__ts_uni");

#define __TS_EXCHANGES(T, bits)                                                                    \
    T __shfl_sync(unsigned mask, T value, int lane, int width = 32) __asm__("__ts_shfl_" #bits);   \
    T __shfl_up_sync(unsigned mask, T value, unsigned delta,                                       \
                     int width = 32) __asm__("__ts_shfl_up_" #bits);                               \
    T __shfl_down_sync(unsigned mask, T value, unsigned delta,                                     \
                       int width = 32) __asm__("__ts_shfl_down_" #bits);                           \
    T __shfl_xor_sync(unsigned mask, T value, int lanes,                                           \
                      int width = 32) __asm__("__ts_shfl_xor_" #bits);                             \
    unsigned __match_any_sync(unsigned mask, T value) __asm__("__ts_match_any_" #bits);            \
    unsigned __match_all_sync(unsigned mask, T value,                                              \
                              int *all_match) __asm__("__ts_match_all_" #bits);

__TS_EXCHANGES(int, i32)
__TS_EXCHANGES(unsigned, i32)
__TS_EXCHANGES(long, i64)
__TS_EXCHANGES(unsigned long, i64)
__TS_EXCHANGES(long long, i64)
__TS_EXCHANGES(unsigned long long, i64)
__TS_EXCHANGES(float, f32)
__TS_EXCHANGES(double, f64)
#undef __TS_EXCHANGES

int __reduce_add_sync(unsigned mask, int value) __asm__("__ts_reduce_add");
int __reduce_min_sync(unsigned mask, int value) __asm__("__ts_reduce_min");
int __reduce_max_sync(unsigned mask, int value) __asm__("__ts_reduce_max");
unsigned __reduce_add_sync(unsigned mask, unsigned value) __asm__("__ts_reduce_add");
unsigned __reduce_min_sync(unsigned mask, unsigned value) __asm__("__ts_reduce_umin");
unsigned __reduce_max_sync(unsigned mask, unsigned value) __asm__("__ts_reduce_umax");
unsigned __reduce_and_sync(unsigned mask, unsigned value) __asm__("__ts_reduce_and");
unsigned __reduce_or_sync(unsigned mask, unsigned value) __asm__("__ts_reduce_or");
unsigned __reduce_xor_sync(unsigned mask, unsigned value) __asm__("__ts_reduce_xor");
