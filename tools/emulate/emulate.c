#include "tools/emulate/emulate.h"

#include "base/entry.h"
#include "base/system.h"
#include "doctor/child.h"
#include "model/set.h"
#include "targets/emulator/starting.h"
#include "tools/emulate/outputs.h"
#include "tools/run/program.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

ts_error ts_preload_emulator(void) {
    emu_variable all[EMU_VARIABLES];
    TS_TRY(emu_variables_for(ts_own_folder() ?: ".", all));
    for (const emu_variable *each = all; each < all + EMU_VARIABLES; each++) {
        const char *earlier = getenv(each->name) ?: "", *colon = *earlier ? ":" : "";
        setenv(each->name,
               each->comes_first ? ts_format("%s%s%s", each->addition, colon, earlier)
                                 : ts_format("%s%s%s", earlier, colon, each->addition),
               true);
    }
    return NULL;
}

static void set_list(const char *variable, const ts_strings *values) {
    ts_text text = {0};
    TS_EACH (value, *values)
        ts_addf(&text, "%s%s", text.length ? TS_CHOICE_SEPARATOR : "", *value);
    if (text.length)
        setenv(variable, text.data, true);
}

static ts_error choose_checks(ts_emulate_options *options) {
    ts_set tiles = {0};
    TS_EACH (each, options->tiles)
        TS_TRY(ts_set_parse(&tiles, *each));
    if (tiles.flagged || tiles.frozen)
        return ts_errorf("Only a debugger flags or freezes tiles. Give --tile their numbers.");
    TS_EACH (name, options->kernels)
        if (!(*name)[strspn(*name, "0123456789")])
            return ts_errorf("--kernel takes a kernel's name here, and not a number.");
    options->tiles.count *= !tiles.all;
    set_list(TS_TILES_VARIABLE, &options->tiles);
    set_list(TS_KERNELS_VARIABLE, &options->kernels);
    set_list(TS_SUPPRESS_VARIABLE, &options->suppress);
    if (options->keep_going.count)
        setenv(TS_KEEP_GOING_VARIABLE, "1", true);
    if (options->finds_races)
        setenv("TILESCOPE_RACES", "1", true);
    return NULL;
}

// A debugger that has started this process wants the program in it.
static bool is_traced(void) {
    char status[512] = "";
    FILE *file = fopen("/proc/self/status", "re");
    if (!file)
        return false;
    TS_ON_EXIT(ts_close_file, file);
    return fread(status, 1, sizeof status - 1, file) && !strstr(status, "\nTracerPid:\t0\n");
}

static const char *rules_in(const char *folder) {
    return ts_format("%s/suppressions", folder);
}

static void remove_folder(void *folder) {
    unlink(rules_in(folder));
    rmdir(folder);
}

static ts_error supervise(ts_run *program, ts_emulation *run) {
    TS_TRY(ts_make_run_folder(program));
    TS_ON_EXIT(remove_folder, (void *)program->folder);
    setenv(TS_RECORDS_VARIABLE, program->folder, true);
    // The user's file may be a pipe, and the programs may run in other folders.
    if (run->rules->text) {
        TS_TRY(ts_write_file(rules_in(program->folder), run->rules->text, run->rules->size));
        setenv(TS_SUPPRESS_VARIABLE, rules_in(program->folder), true);
    }
    TS_TRY(ts_start_program(program, NULL, NULL));
    for (ts_take_signals(program); !program->has_ended; ts_take_signals(program))
        poll(&(struct pollfd){program->signals, POLLIN}, 1, -1);
    run->processes = ts_collect_records(program->folder);
    run->wait_status = program->wait_status;
    TS_EACH (process, run->processes)
        if (process->origin.pid == program->child &&
            ts_has_event(process, TS_EVENT_STATUS_REPLACED))
            run->wait_status = 0;
    return NULL;
}

// Whoever has ended the program must see that this has worked.
static bool was_interrupted(int status) {
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGHUP;
}

static ts_error emulate(const ts_command_line *line, bool *has_failure) {
    ts_emulate_options options;
    (void)has_failure;
    TS_TRY(ts_read_emulate_options(line, &options));
    TS_TRY(choose_checks(&options));
    TS_TRY(ts_check_emulation_outputs(&options));
    TS_TRY(ts_preload_emulator());
    bool has_file = options.json.count || options.sarif.count || options.html.count;
    if (!options.has_any || (!has_file && is_traced()))
        exit(ts_execute(options.command));

    ts_suppressions rules = {0};
    char complaint[TS_HAZARD_TEXT];
    const char *path = getenv(TS_SUPPRESS_VARIABLE) ?: "";
    TS_ON_EXIT(ts_free_suppressions, &rules);
    if (*path && !ts_read_suppressions(path, &rules, complaint))
        return ts_errorf("%s", complaint);
    ts_run program = {{options.command}, ts_scratch, .is_emulated = true};
    ts_emulation run = {&options, &rules};
    TS_TRY(supervise(&program, &run));
    if (program.could_not_start)
        ts_exit_as_program(&program);
    ts_error error = ts_write_emulation_outputs(&run);
    if (error)
        fprintf(stderr, "tilescope: %s\n", error->message);
    if (run.is_found && !was_interrupted(run.wait_status))
        exit(TS_FOUND_STATUS);
    if (!WIFSIGNALED(run.wait_status) && (error || run.is_incomplete))
        exit(TS_UNCHECKED_STATUS);
    ts_exit_as_program(&program);
}

const ts_subcommand ts_emulate_subcommand = {
    .name = "emulate",
    .operands = "PROGRAM [ARGUMENT]...",
    .summary = "Run a program that nvcc built on the CPU, with no GPU or driver.",
    .details = "The options about hazards turn --races on.",
    .exit_status =
        "99 if something was found, 2 if the check could not be made, and else the program's own. "
        "With no option it is the program's own, or 1 in place of 0 after a fault.",
    .options = ts_emulate_option_table,
    .option_count = TS_EMULATE_OPTION_COUNT,
    .syntax = TS_OPTIONS_FIRST,
    .run = emulate,
};
