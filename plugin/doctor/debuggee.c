#include "doctor/debuggee.h"

#include "doctor/program.h"

#include <stdlib.h>

ts_error ts_debuggee_files(ts_strings *files) {
    ts_host_state state;
    ts_paths paths;
    TS_TRY(ts_host->state(&state));
    TS_TRY(ts_symbols->program_files(&paths));
    TS_EACH (path, paths)
        *TS_PUSH(ts_scratch, *files) = *path;
    // Libraries are unknown before a run, and those of a run that has ended are still listed.
    return files->count == 1 && !state.has_program ? ts_add_libraries(files->items[0], files)
                                                   : NULL;
}

// Reads "* 0 00:06.0 NVIDIA H100 GH100GL-A sm_90 132 ...".
static void add_listed_gpu(ts_gpus *gpus, const char *line) {
    ts_strings words = ts_split(line, " *");
    ts_text name = {0};
    for (size_t index = 4; index < words.count; index++) {
        ts_addf(&name, "%s%s", name.length ? " " : "", words.items[index - 2]);
        if (ts_starts_with(words.items[index], "sm_")) {
            *TS_PUSH(ts_scratch, *gpus) = (ts_gpu){
                name.data, strtoul(words.items[index] + 3, NULL, 10), -1, -1, -1, -1, -1, -1};
            return;
        }
    }
}

ts_error ts_debuggee_gpus(ts_gpus *gpus) {
    ts_host_state state;
    TS_TRY(ts_host->state(&state));
    const char *listing = "";
    if (state.has_devices && !state.is_running)
        TS_TRY(ts_host->execute("info cuda devices", &listing));
    ts_strings lines = ts_split(listing, "\n");
    TS_EACH (line, lines)
        add_listed_gpu(gpus, *line);
    return NULL;
}

ts_error ts_debuggee_environment(const char *const **environment) {
    const char *listing;
    TS_TRY(ts_host->execute("show environment", &listing));
    ts_strings settings = ts_split(listing, "\n");
    *TS_PUSH(ts_scratch, settings) = NULL;
    *environment = settings.items;
    return NULL;
}
