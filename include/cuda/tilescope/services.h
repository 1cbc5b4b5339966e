// What a kernel asks of the machine around it: output, failure, time, and loads with cache hints.
#pragma once

#include <assert.h>
#include <stdio.h>
#include <time.h>

extern "C" {
// Each of these is the C library's own when the host calls it.
int printf(const char *format, ...) __asm__("__ts_printf");
clock_t clock() noexcept __asm__("__ts_clock");
void __assert_fail(const char *test, const char *file, unsigned line, const char *function) noexcept
    __asm__("__ts_assert_fail") __attribute__((noreturn));

long long clock64() __asm__("__ts_clock");
void __nanosleep(unsigned nanoseconds) __asm__("__ts_nanosleep");
void __trap() __asm__("__ts_trap");
void __brkpt() __asm__("__ts_trap");
}

#define __TS_LOAD(name)                                                                            \
    template <class T> __TS_SEAMLESS T name(const T *address) {                                    \
        return *address;                                                                           \
    }
__TS_LOAD(__ldg)
__TS_LOAD(__ldca)
__TS_LOAD(__ldcg)
__TS_LOAD(__ldcs)
__TS_LOAD(__ldlu)
__TS_LOAD(__ldcv)
#undef __TS_LOAD

#define __TS_STORE(name)                                                                           \
    template <class T>                                                                             \
    __TS_SEAMLESS void name(T *address, typename __ts_undeduced<T>::type value) {                  \
        *address = value;                                                                          \
    }
__TS_STORE(__stwb)
__TS_STORE(__stcg)
__TS_STORE(__stcs)
__TS_STORE(__stwt)
#undef __TS_STORE

#ifndef __clang__
#define __builtin_assume(fact) ((void)0)
#endif
