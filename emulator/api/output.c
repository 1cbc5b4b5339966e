#include "emulator/api/output.h"

#include "emulator/device/runtime.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_HELD = 1 << 20 };

static FILE *held;
static char *held_text;
static size_t held_size;

void tsrt_flush_output(void) {
    if (!held)
        return;
    fclose(held);
    held = NULL;
    fwrite(held_text, 1, held_size, stdout);
    fflush(stdout);
    free(held_text);
}

__attribute__((constructor)) static void flush_at_exit(void) {
    atexit(tsrt_flush_output);
}

void tsrt_hold_output(const char *text, size_t size) {
    held = held ?: open_memstream(&held_text, &held_size);
    fwrite(text, 1, size, held ?: stdout);
    // Someone who steps over a printf wants to see it.
    if (tilescope_emulator.is_debugged || (held && ftell(held) > MOST_HELD))
        tsrt_flush_output();
}
