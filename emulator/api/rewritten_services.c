// What cuda/tilescope/services.h declares, and what cooperative groups ask about a thread.
#include "emulator/api/output.h"

#include "emulator/api/calls.h"

#include <assert.h>
#include <printf.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CYCLES_PER_READING = 4096 };

extern const dim3 threadIdx, blockIdx;

static int print_from_device(const char *format, va_list arguments) {
    tsrt_progress++;
    if (!format)
        return -1;
    char *text;
    int size = vasprintf(&text, format, arguments);
    if (size < 0)
        return -1;
    tsrt_hold_output(text, size);
    free(text);
    return (int)parse_printf_format(format, 0, NULL);
}

int __ts_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int result =
        tsrt_on_device() ? print_from_device(format, arguments) : vprintf(format, arguments);
    va_end(arguments);
    return result;
}

void __ts_assert_fail(const char *test, const char *file, unsigned line, const char *function) {
    if (!tsrt_on_device())
        __assert_fail(test, file, line, function);
    tsrt_flush_output();
    fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
            file, line, function, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y,
            threadIdx.z, test);
    ts_emulated_assertion failed = {test,         function, file, strlen(test), strlen(function),
                                    strlen(file), line};
    tsrt_fault(cudaErrorAssert, TS_FAILED_ASSERTION, NULL, (uintptr_t)&failed);
}

void __ts_trap(void) {
    if (!tsrt_on_device())
        abort();
    tsrt_fault(cudaErrorLaunchFailure, "a trap", NULL, 0);
}

// The device's time passes only when it is read or slept through, so every run reads the same.
static uint64_t cycles;

long long __ts_clock(void) {
    if (!tsrt_on_device())
        return clock();
    tsrt_poll(TS_POLLS_CLOCK, __builtin_return_address(0));
    return (long long)(cycles += CYCLES_PER_READING);
}

void __ts_nanosleep(unsigned nanoseconds) {
    cycles += nanoseconds;
    if (tsrt_on_device())
        tsrt_yield();
}

unsigned __ts_thread_rank(void) {
    return tsrt_thread()->thread;
}

bool __ts_is_cooperative(void) {
    return tsrt_request_of(tsrt_thread()->tile->launch)->is_cooperative;
}
