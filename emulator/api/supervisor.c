#include "tilescope/emulated_events.h"

#include <stdio.h>
#include <stdlib.h>

void tsrt_tell_supervisor(ts_emulated_event event) {
    const char *path = getenv(TS_EVENTS_VARIABLE);
    FILE *file = path ? fopen(path, "ae") : NULL;
    if (!file)
        return;
    fputc(event, file);
    fclose(file);
}
