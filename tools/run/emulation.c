#include "tools/run/emulation.h"

#include "base/system.h"
#include "doctor/gpu.h"
#include "tilescope/emulated_events.h"
#include "tools/emulate/emulate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Starting the driver takes long, so it is asked only where its usual devices are missing.
static ts_error look_for_gpu(bool *has_gpu) {
    ts_driver driver;
    *has_gpu = !access("/dev/nvidiactl", F_OK) || !access("/dev/dxg", F_OK);
    if (*has_gpu)
        return NULL;
    TS_TRY(ts_ask_driver(NULL, &driver));
    *has_gpu = driver.gpus.count;
    return NULL;
}

ts_error ts_choose_emulation(ts_run *run) {
    const char *choice = getenv("TILESCOPE_EMULATE") ?: "";
    bool has_gpu = ts_equal(choice, "0");
    if (*choice && !has_gpu && !ts_equal(choice, "1"))
        return ts_errorf("TILESCOPE_EMULATE is \"%s\". Give 0 or 1.", ts_excerpt(choice));
    TS_TRY(*choice ? NULL : look_for_gpu(&has_gpu));
    run->is_emulated = !has_gpu;
    if (has_gpu)
        return NULL;
    const char *cause = *choice ? "TILESCOPE_EMULATE is 1" : "There is no GPU";
    const ts_run_options *options = &run->options;
    if (options->page || options->kept_folder)
        return ts_errorf(
            "%s, and on the emulator --html and --keep do not work. In a debugger, `tile "
            "set emulate on` allows `tile report`.",
            cause);
    fprintf(stderr, "tilescope: %s, so the kernels run on the CPU emulator.\n", cause);
    return NULL;
}

static const char *events_path(const ts_run *run) {
    return ts_format("%s/events", run->folder);
}

ts_error ts_prepare_emulation(const ts_run *run) {
    setenv(TS_EVENTS_VARIABLE, events_path(run), true);
    setenv(TS_TIME_LIMIT_VARIABLE, ts_format("%.0f", ceil(run->options.hang_seconds * 1e6)), true);
    if (run->options.finds_nans) {
        setenv(TS_NANS_VARIABLE, "1", true);
        setenv("TILESCOPE_LINES", "1", true); // Only that translation tests floats.
    }
    return ts_preload_emulator();
}

void ts_finish_emulation(ts_run *run) {
    const char *events;
    if (ts_read_text_file(events_path(run), &events))
        events = "";
    unlink(events_path(run));
    run->has_used_emulator = *events;
    if (strchr(events, TS_EVENT_NAN))
        run->event = TS_RUN_NAN;
    else if (strchr(events, TS_EVENT_FAULT))
        run->event = TS_RUN_FAULT;
    else if (strchr(events, TS_EVENT_DEADLOCK) || strchr(events, TS_EVENT_OVERDUE))
        run->event = TS_RUN_HANG;
    if (run->options.finds_nans && strchr(events, TS_EVENT_BLAS))
        ts_add_run_note(run, "--nan may have missed one. It does not see into cuBLAS.");
    if (run->event && run->options.as_json)
        ts_add_run_note(run, "The emulator has explained what it found on standard error.");
}
