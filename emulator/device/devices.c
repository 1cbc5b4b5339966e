#include "emulator/device/devices.h"

#include <stdlib.h>

enum { DEFAULT_SMS = 8, MOST_SMS = 256 };

struct tsrt_grants tsrt_grants[TSRT_MOST_DEVICES];
static __thread int chosen;

int tsrt_number_in(const char *variable, int usual, int most) {
    const char *text = getenv(variable);
    char *end = "";
    unsigned long number = text ? strtoul(text, &end, 10) : (unsigned long)usual;
    if (*end || !number || number > (unsigned long)most)
        tsrt_die("%s is \"%s\". Give a number from 1 to %d.", variable, text, most);
    return (int)number;
}

uint32_t tsrt_multiprocessors(void) {
    static int count;
    return count = count ?: tsrt_number_in("TILESCOPE_SMS", DEFAULT_SMS, MOST_SMS);
}

int tsrt_device_count(void) {
    static int count;
    return count = count ?: tsrt_number_in("TILESCOPE_DEVICES", 1, TSRT_MOST_DEVICES);
}

int tsrt_current_device(void) {
    return tsrt_on_device() ? tsrt_request_of(tsrt_thread()->tile->launch)->device : chosen;
}

void tsrt_choose_device(int device) {
    chosen = device;
}
