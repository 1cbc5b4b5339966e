#include "tools/run/run.h"

#include "base/entry.h"
#include "doctor/child.h"
#include "targets/cuda/gates/injection.h"
#include "tools/options.h"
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

static const char USAGE[] =
    "Usage: tilescope run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
    "Run a program with no debugger, and explain a fault or a failed assert in its kernels.\n"
    "Where there is no GPU they run on the emulator, unless TILESCOPE_EMULATE is 0.\n"
    "\n"
    "  --nan            Also stop at the first NaN that a kernel makes or uses.\n"
    "  --hang SECONDS   Also stop when a kernel, or one replay of a graph, has run for this long.\n"
    "  --html FILE      Also write one self-contained page. With %r in its name, each rank has "
    "one.\n"
    "  --json           Print one JSON object, as the last line of standard output.\n"
    "  --keep FOLDER    Keep the GPU core dumps there, for a debugger.\n"
    "  --all            Show every finding in full.\n"
    "\n"
    "Exit status: 99 if something was found, 2 if Tilescope could not start the work, and else "
    "the\n"
    "program's own.";

static ts_error read_seconds(const char *text, double *seconds) {
    char *end;
    *seconds = strtod(text, &end);
    if (*end || !isfinite(*seconds) || *seconds <= 0)
        return ts_errorf("--hang needs a number of seconds above 0, such as 30, and not \"%s\".",
                         ts_excerpt(text));
    return NULL;
}

static ts_error read_options(char **words, ts_run_options *chosen, bool *wants_help) {
    static const struct option options[] = {
        {"nan", no_argument, NULL, 'N'},        {"hang", required_argument, NULL, 'G'},
        {"html", required_argument, NULL, 'H'}, {"json", no_argument, NULL, 'J'},
        {"keep", required_argument, NULL, 'K'}, {"all", no_argument, NULL, 'A'},
        {"help", no_argument, NULL, 'h'},       {0}};
    for (int letter;;) {
        TS_TRY(ts_next_option(words, "+:h", options, USAGE, &letter));
        if (letter == -1)
            break;
        chosen->finds_nans |= letter == 'N';
        chosen->as_json |= letter == 'J';
        chosen->shows_all |= letter == 'A';
        *wants_help |= letter == 'h';
        chosen->page = letter == 'H' ? optarg : chosen->page;
        chosen->kept_folder = letter == 'K' ? optarg : chosen->kept_folder;
        TS_TRY(letter == 'G' ? read_seconds(optarg, &chosen->hang_seconds) : NULL);
    }
    chosen->command = ts_operands(words);
    return NULL;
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

ts_error ts_run_program(char **words, bool *has_failure) {
    ts_run run = {.memory = ts_scratch};
    bool wants_help = false;
    (void)has_failure;
    TS_TRY(read_options(words, &run.options, &wants_help));
    if (wants_help) {
        puts(USAGE);
        return NULL;
    }
    if (!*run.options.command)
        return ts_errorf("Name the program to run.\n%s", USAGE);
    ts_origin own = ts_origin_of(getpid());
    TS_TRY(ts_check_run_page(&run.options, &own));
    TS_TRY(ts_choose_emulation(&run));
    TS_TRY(supervise(&run, &own));
    if (run.event)
        exit(TS_FOUND_STATUS);
    ts_exit_as_program(&run);
}
