// The limit that `tilescope run --hang` puts on each launch.
#include "emulator/checks/record.h"
#include "emulator/device/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static ts_emulator *const device = &tilescope_emulator;
static uint64_t limit, start_times[TS_MAX_LAUNCHES]; // In microseconds.

void tsrt_start_time_limit(const ts_emulated_launch *launch) {
    if (launch->number == 1)
        limit = strtoull(getenv(TS_TIME_LIMIT_VARIABLE) ?: "", NULL, 10);
    if (limit)
        start_times[launch - device->launches] = tsrt_microseconds();
}

bool tsrt_is_overdue(const ts_emulated_launch *launch) {
    return limit && launch && launch->number && launch->ended < ts_volume(launch->grid) &&
           tsrt_microseconds() - start_times[launch - device->launches] > limit;
}

static void report(const ts_emulated_launch *launch) {
    const ts_translated_kernel *kernel = tsrt_request_of(launch)->translated;
    char name[256];
    tsrt_name_in_source(kernel->name, true, name, sizeof name);
    tsrt_hide_progress();
    fflush(stdout);
    tsrt_say("tilescope: %s has not finished in %g s. It has done %lu of %lu tiles.\n", name,
             (double)limit / 1e6, launch->ended, ts_volume(launch->grid));
    tsrt_print_running_tiles(launch);
    fputs("The emulator is far slower than a GPU, so the kernel may only need a longer --hang.\n",
          stderr);
}

void tsrt_enforce_time_limit(void) {
    for (size_t index = 0; limit && index < TS_MAX_LAUNCHES; index++)
        if (tsrt_is_overdue(&device->launches[index])) {
            report(&device->launches[index]);
            fflush(NULL);
            _exit(EXIT_FAILURE);
        }
}
