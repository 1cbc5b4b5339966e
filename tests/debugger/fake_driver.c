// Stands in for libcuda.so.1. FAKE_NAME=NUMBER in the environment changes what it answers.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int setting(const char *name, int usual) {
    return getenv(name) ? atoi(getenv(name)) : usual;
}

int cuInit(unsigned flags) {
    if (setting("FAKE_CRASH", 0))
        raise(SIGKILL);
    sleep(setting("FAKE_DELAY", 0));
    return setting("FAKE_STATUS", 0);
}

int cuDriverGetVersion(int *release) {
    *release = setting("FAKE_RELEASE", 13010);
    return 0;
}

int cuDeviceGetCount(int *count) {
    *count = setting("FAKE_GPUS", 1);
    return 0;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, size, "Fake GPU");
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    int architecture = setting(device ? "FAKE_SECOND_SM" : "FAKE_SM", 90);
    int answers[200] = {
        [17] = setting("FAKE_WATCHDOG", 0), [20] = setting("FAKE_MODE", 0),
        [75] = architecture / 10,           [76] = architecture % 10,
        [83] = setting("FAKE_MANAGED", 1),  [89] = setting("FAKE_CONCURRENT", 1),
        [90] = setting("FAKE_PREEMPTS", 1), [133] = setting("FAKE_MPS", 0),
    };
    *value = answers[attribute];
    return 0;
}

// Preloaded, this library also plays a sandbox that forbids tracing.
long ptrace(int request, ...) {
    errno = EPERM;
    return -1;
}
