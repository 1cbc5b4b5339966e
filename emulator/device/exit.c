// How the runtime ends the program, and its exit status.
#include "emulator/checks/record.h"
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
    tsrt_tell_supervisor(TS_EVENT_STATUS_REPLACED);
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

// Registered first, it runs after the program's own handlers and destructors.
__attribute__((constructor(101))) static void watch_exit(void) {
    on_exit(set_exit_status, NULL);
}

void tsrt_die(const char *format, ...) {
    static char message[4096];
    static bool is_dying;
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    fflush(stdout);
    tsrt_say("tilescope: %s\n", message);
    // Recording can fail too.
    if (!__atomic_exchange_n(&is_dying, true, __ATOMIC_RELAXED))
        tsrt_record_failure(TS_EVENT_GAVE_UP, NULL, 0, 0);
    _exit(EXIT_FAILURE);
}
