#include "tools/run/run.h"

#include "base/entry.h"
#include "doctor/child.h"
#include "targets/cuda/gates/injection.h"
#include "tools/run/emulation.h"
#include "tools/run/findings.h"
#include "tools/run/output.h"
#include "tools/run/processes.h"
#include "tools/run/program.h"
#include "tools/run/supervisor.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NANS, HANG, HTML, JSON, KEEP, ALL };

static const ts_tool_option OPTIONS[] = {
    [NANS] = {"--nan", NULL, "Also stop at the first NaN that a kernel makes or uses."},
    [HANG] = {"--hang", "SECONDS",
              "Also stop when a kernel, or one replay of a graph, has run for this long."},
    [HTML] = {"--html", "FILE",
              "Also write one self-contained page. With `%r` in its name, each rank has one."},
    [JSON] = {"--json", NULL, "Print one JSON object, as the last line of standard output."},
    [KEEP] = {"--keep", "FOLDER", "Keep the GPU core dumps there, for a debugger."},
    [ALL] = {"--all", NULL, "Show every finding in full."},
};

static ts_error read_seconds(const char *text, double *seconds) {
    char *end;
    *seconds = strtod(text, &end);
    if (*end || !isfinite(*seconds) || *seconds <= 0)
        return ts_errorf("--hang needs a number of seconds above 0, such as 30, and not \"%s\".",
                         ts_excerpt(text));
    return NULL;
}

static ts_error read_options(const ts_command_line *line, ts_run_options *chosen) {
    chosen->command = line->operands;
    chosen->finds_nans = line->values[NANS].count;
    chosen->as_json = line->values[JSON].count;
    chosen->shows_all = line->values[ALL].count;
    chosen->page = ts_last_value(line, HTML);
    chosen->kept_folder = ts_last_value(line, KEEP);
    TS_EACH (value, line->values[HANG])
        TS_TRY(read_seconds(*value, &chosen->hang_seconds));
    return *chosen->command ? NULL : ts_usage_error(line, "Name the program to run.");
}

static void clear_folder(void *context) {
    const ts_run *run = context;
    TS_EACH (process, run->processes) {
        unlink(ts_pipe_path(run, *process));
        if (!run->options.kept_folder)
            unlink(ts_dump_path(run, *process));
    }
    rmdir(run->folder);
}

static ts_error supervise(ts_run *run, const ts_origin *own) {
    const char *agent = ts_format("%s/python/tilescope/" TS_AGENT_LIBRARY, ts_own_folder() ?: "");
    const char *socket_name;
    TS_TRY(ts_explain(cuda_find_plain_path(&agent), "Tilescope is not installed whole: "));
    TS_TRY(ts_make_run_folder(run));
    TS_ON_EXIT(clear_folder, run);
    TS_TRY(run->is_emulated ? ts_prepare_emulation(run) : NULL);
    TS_TRY(ts_watch_folder(run));
    TS_TRY(ts_listen_for_agents(run, &socket_name));
    TS_TRY(ts_start_program(run, agent, socket_name));
    ts_supervise(run);
    if (run->is_emulated)
        ts_finish_emulation(run);
    else
        ts_write_process_reports(run);
    ts_error error = ts_print_run(run, own);
    if (error)
        fprintf(stderr, "tilescope: %s\n", error->message);
    return NULL;
}

// It returns only for an error. Otherwise it exits as the program did.
static ts_error run_program(const ts_command_line *line, bool *has_failure) {
    ts_run run = {.memory = ts_scratch};
    (void)has_failure;
    TS_TRY(read_options(line, &run.options));
    ts_origin own = ts_origin_of(getpid());
    TS_TRY(ts_check_run_page(&run.options, &own));
    TS_TRY(ts_choose_emulation(&run));
    TS_TRY(supervise(&run, &own));
    if (run.event)
        exit(TS_FOUND_STATUS);
    ts_exit_as_program(&run);
}

const ts_subcommand ts_run_subcommand = {
    .name = "run",
    .operands = "PROGRAM [ARGUMENT]...",
    .summary = "Run a program with no debugger, and explain a fault, a failed assert, a NaN or a "
               "hang in its kernels.",
    .details = "Where there is no GPU they run on the emulator, unless TILESCOPE_EMULATE is 0.",
    .exit_status = "99 if something was found, 2 if Tilescope could not start the work, and else "
                   "the program's own.",
    .options = OPTIONS,
    .option_count = TS_COUNT(OPTIONS),
    .syntax = TS_OPTIONS_FIRST,
    .run = run_program,
};
