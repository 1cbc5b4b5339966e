#include "tools/run/emulation.h"

#include "doctor/gpu.h"
#include "tools/emulate/emulate.h"
#include "tools/emulate/findings.h"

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
    if (run->options.kept_folder)
        return ts_errorf(
            "%s, and the emulator writes no dumps for --keep. In a debugger, `tile set "
            "emulate on` stops at a fault.",
            cause);
    fprintf(stderr, "tilescope: %s, so the kernels run on the CPU emulator.\n", cause);
    return NULL;
}

ts_error ts_prepare_emulation(const ts_run *run) {
    setenv(TS_RECORDS_VARIABLE, run->folder, true);
    setenv(TS_TIME_LIMIT_VARIABLE, ts_format("%.0f", ceil(run->options.hang_seconds * 1e6)), true);
    if (run->options.finds_nans) {
        setenv(TS_NANS_VARIABLE, "1", true);
        setenv("TILESCOPE_LINES", "1", true); // Only that translation tests floats.
    }
    return ts_preload_emulator();
}

static ts_run_event event_of(const ts_emulated_process *process) {
    if (ts_has_event(process, TS_EVENT_NAN))
        return TS_RUN_NAN;
    if (ts_has_event(process, TS_EVENT_FAULT))
        return TS_RUN_FAULT;
    if (ts_has_event(process, TS_EVENT_DEADLOCK) || ts_has_event(process, TS_EVENT_OVERDUE))
        return TS_RUN_HANG;
    TS_EACH (failure, process->failures)
        if (failure->event == TS_EVENT_DROPPED_ERROR)
            return TS_RUN_FAULT;
    return process->hazards.count ? TS_RUN_HAZARD : TS_RUN_CLEAN;
}

void ts_finish_emulation(ts_run *run) {
    ts_emulated_processes processes = ts_collect_records(run->folder);
    ts_emulated_process all = ts_merge_processes(&processes);
    TS_EACH (each, processes) {
        ts_triage triage = ts_emulated_triage(each);
        ts_run_process process = {.pid = each->origin.pid,
                                  .socket = -1,
                                  .origin = each->origin,
                                  .launch_count = each->tally.launches,
                                  .event = event_of(each),
                                  .has_views = true};
        if (triage.findings.count)
            process.report = ts_emulated_report(&each->origin, &triage, ts_emulated_title(each));
        *TS_PUSH(run->memory, run->processes) = ts_copy(run->memory, &process, sizeof process);
    }
    run->event = event_of(&all);
    ts_print_unheard(&processes);
    if (all.hazards.count || all.tally.has_choice || all.tally.suppressed)
        fprintf(stderr, "tilescope: %s\n", ts_emulated_summary(&all));
    if (run->options.finds_nans && ts_has_event(&all, TS_EVENT_BLAS))
        ts_add_run_note(run, "--nan may have missed one. It does not see into cuBLAS.");
}
