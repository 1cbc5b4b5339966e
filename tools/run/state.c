#include "tools/run/state.h"

#include "model/names.h"
#include "symbols/cubins.h"

#include <string.h>

void ts_add_run_note(ts_run *run, const char *note) {
    TS_EACH (known, run->notes)
        if (ts_equal(*known, note))
            return;
    *TS_PUSH(run->memory, run->notes) = ts_keep(run->memory, note);
}

const char *ts_process_name(const ts_run_process *process) {
    if (process->origin.rank_from)
        return ts_format("rank %u", process->origin.rank);
    return ts_format("%s (process %d)", basename(process->origin.program ?: "a program"),
                     process->pid);
}

const char *ts_dump_path(const ts_run *run, const ts_run_process *process) {
    return ts_format("%s/%d.core", run->folder, process->pid);
}

const char *ts_pipe_path(const ts_run *run, const ts_run_process *process) {
    return ts_format("%s/%d.pipe", run->folder, process->pid);
}

const char *ts_run_event_word(ts_run_event event) {
    static const char *const words[] = {[TS_RUN_HAZARD] = "hazard",
                                        [TS_RUN_HANG] = "hang",
                                        [TS_RUN_FAULT] = "fault",
                                        [TS_RUN_NAN] = "nan"};
    return words[event];
}

const char *ts_kernel_name(const char *symbol) {
    (void)ts_source_name(symbol, &symbol);
    return ts_function_name(symbol);
}
