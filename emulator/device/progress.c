// The line that tells a terminal how far a long launch has come.
#include "emulator/device/device.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { SECOND = 1000000, QUIET_TIME = 2 * SECOND, INTERVAL = SECOND / 4 };

static uint64_t watched_launch, since, due;
static bool is_shown;

uint64_t tsrt_microseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

// The cursor goes back to the start of the line, where the program's next output belongs.
static void draw(const char *text) {
    dprintf(STDERR_FILENO, "\r%s\033[K\r", text);
}

void tsrt_show_progress(const ts_emulated_launch *launch, uint64_t ended) {
    if (tilescope_emulator.is_debugged || (watched_launch && launch->number > watched_launch))
        return;
    uint64_t now = tsrt_microseconds(), tiles = ts_volume(launch->grid);
    if (!watched_launch) {
        watched_launch = launch->number;
        since = now;
        due = now + QUIET_TIME;
    }
    if (now < due)
        return;
    due = now + INTERVAL;
    if (tcgetpgrp(STDERR_FILENO) != getpgrp())
        return;
    const ts_translated_kernel *kernel = tsrt_request_of(launch)->translated;
    char name[24], text[96];
    tsrt_name_in_source(kernel->name, true, name, sizeof name);
    snprintf(text, sizeof text, "tilescope: %s has done %lu of %lu tiles in %lu s", name, ended,
             tiles, (now - since) / SECOND);
    draw(text);
    is_shown = true;
}

void tsrt_hide_progress(void) {
    if (is_shown)
        draw("");
    is_shown = false;
    watched_launch = 0;
}
