// How the runtime ends the program, and its exit status.
#include "emulator/device/device.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool fails_at_exit;

void tsrt_fail_at_exit(void) {
    fails_at_exit = true;
}

static void set_exit_status(int status, void *unused) {
    (void)unused;
    if (status || !fails_at_exit)
        return;
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

// Registered first, it runs after the program's own handlers and destructors.
__attribute__((constructor(101))) static void watch_exit(void) {
    on_exit(set_exit_status, NULL);
}

void tsrt_die(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fflush(stdout);
    fputs("tilescope: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    _exit(EXIT_FAILURE);
}
