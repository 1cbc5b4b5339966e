// The device rounds to nearest, keeps subnormals and never traps, whatever the program has chosen
// for the host. Nor does it raise the host's flags.
#pragma once

#include <fenv.h>
#include <stdint.h>
#include <xmmintrin.h>

// Not a fenv_t: to save and load that twice would take as long as a small copy.
typedef struct {
    uint32_t sse;
    uint16_t x87_control, x87_status;
} tsrt_float_modes;

// Returns the host's.
static inline tsrt_float_modes tsrt_use_device_floats(void) {
    static const uint16_t x87_default = 0x37f;
    tsrt_float_modes hosts = {_mm_getcsr()};
    __asm__ volatile("fnstcw %0; fnstsw %1" : "=m"(hosts.x87_control), "=m"(hosts.x87_status));
    if (hosts.x87_control != x87_default)
        __asm__ volatile("fnclex; fldcw %0" : : "m"(x87_default));
    _mm_setcsr(_MM_MASK_MASK | (hosts.sse & _MM_EXCEPT_MASK));
    return hosts;
}

static inline void tsrt_use_host_floats(tsrt_float_modes hosts) {
    uint16_t control, status;
    __asm__ volatile("fnstcw %0; fnstsw %1" : "=m"(control), "=m"(status) : : "memory");
    if (control != hosts.x87_control || status != hosts.x87_status) {
        fenv_t x87;
        __asm__ volatile("fnstenv %0" : "=m"(x87));
        x87.__control_word = hosts.x87_control;
        x87.__status_word = hosts.x87_status;
        __asm__ volatile("fldenv %0" : : "m"(x87));
    }
    _mm_setcsr(hosts.sse);
}
