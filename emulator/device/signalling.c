#include "emulator/device/signalling.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// A debugger that attaches sets `is_wanted`. It clears `call` as it answers.
volatile struct { uint8_t is_wanted, call; } tilescope_signalling;

bool tsrt_is_traced(void) {
    char status[512] = "";
    int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_read = read(file, status, sizeof status - 1) > 0;
    close(file);
    return is_read && !strstr(status, "\nTracerPid:\t0\n");
}

void tsrt_signal_debugger(tsrt_call call) {
    int programs_errno = errno;
    if (tilescope_signalling.is_wanted && (tilescope_signalling.is_wanted = tsrt_is_traced())) {
        tilescope_signalling.call = call;
        // Not raise(), which may block all signals until it returns: the debugger can take the CPU.
        syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), SIGSTOP);
        tilescope_signalling.call = TSRT_NO_CALL;
    }
    errno = programs_errno;
}

static void say_goodbye(void) {
    tsrt_signal_debugger(TSRT_CALL_AT_EXIT);
}

// Early, so that the program's own exit handlers run first.
__attribute__((constructor(102))) static void listen_for_debugger(void) {
    tilescope_signalling.is_wanted |= getenv("TILESCOPE_SIGNALLING") != NULL;
    atexit(say_goodbye);
}
