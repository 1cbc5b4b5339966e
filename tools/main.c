// The tilescope program.
#include "base/entry.h"
#include "cmdline/help.h"
#include "commands/list.h"
#include "doctor/child.h"
#include "doctor/gpu.h"
#include "tools/cc/cc.h"
#include "tools/doctor.h"
#include "tools/emulate/emulate.h"
#include "tools/report/merge.h"
#include "tools/run/run.h"
#include "tools/translate/translate.h"
#include "tools/usage.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char **words;
    int status;
} invocation;

// Inside double quotes, LLDB still gives these characters a meaning.
static const char *escaped_for_lldb(const char *path) {
    ts_text text = {0};
    for (; *path; path++)
        ts_addf(&text, "%s%c", strchr("\\\"", *path) ? "\\" : "", *path);
    return ts_string(&text);
}

static ts_error print_init_line(const ts_command_line *line, bool *has_failure) {
    char **words = line->operands;
    (void)has_failure;
    bool is_gdb = ts_equal(*words, "gdb");
    if ((!is_gdb && !ts_equal(*words, "lldb")) || words[1])
        return ts_errorf(
            "`tilescope init` needs the debugger's name. Write `tilescope init gdb` or `lldb`.");
    const char *folder = ts_own_folder();
    if (!folder)
        return ts_errorf("Cannot find this program's own folder: %s.", strerror(errno));
    if (strchr(folder, '\n'))
        return ts_errorf(
            "The path of Tilescope's folder has a line break, which no debugger command can "
            "hold. Move or rename the folder.");
    // GDB takes the rest of the line as it is.
    if (is_gdb)
        printf("source %s/python/load_gdb.py\n", folder);
    else
        printf("command script import \"%s/python/load_lldb.py\"\n", escaped_for_lldb(folder));
    return NULL;
}

static ts_error print_reference(const ts_command_line *line, bool *has_failure) {
    (void)line, (void)has_failure;
    fputs(ts_reference_text(ts_commands), stdout);
    return NULL;
}

static ts_error probe(const ts_command_line *line, bool *has_failure) {
    (void)has_failure;
    return ts_probe(*line->operands, stdout);
}

static ts_error translate(const ts_command_line *line, bool *has_failure) {
    return ts_run_translate(line->operands, has_failure);
}

static ts_error describe(const ts_command_line *line, bool *has_failure);

static const ts_subcommand *const SUBCOMMANDS[] = {
    &ts_cc_subcommand,
    &ts_doctor_subcommand,
    &ts_emulate_subcommand,
    &(const ts_subcommand){
        "init", "gdb|lldb",
        "Print the line that loads Tilescope, for .gdbinit, .cuda-gdbinit or .lldbinit.",
        .run = print_init_line},
    &(const ts_subcommand){"reference", NULL,
                           "Print the reference of the `tile` commands, as Markdown.",
                           .run = print_reference},
    &ts_report_subcommand,
    &ts_run_subcommand,
    &(const ts_subcommand){"describe", .syntax = TS_OPTIONS_UNREAD, .run = describe},
    &(const ts_subcommand){"probe", .syntax = TS_OPTIONS_UNREAD, .run = probe},
    &(const ts_subcommand){"translate", .syntax = TS_OPTIONS_UNREAD, .run = translate},
    NULL,
};

// For scripts/manual.py and scripts/completion/write.py.
static ts_error describe(const ts_command_line *line, bool *has_failure) {
    (void)line, (void)has_failure;
    puts(ts_subcommands_json(SUBCOMMANDS));
    return NULL;
}

static ts_error run_subcommand(const ts_subcommand *command, char **words, bool *has_failure) {
    ts_command_line line;
    TS_TRY(ts_read_command_line(command, words, &line));
    if (!line.wants_help)
        return command->run(&line, has_failure);
    puts(ts_subcommand_help(command));
    return NULL;
}

static ts_error perform(char **words, bool *has_failure) {
    if (!*words)
        return ts_errorf("Name a command.\n%s", ts_program_help(SUBCOMMANDS));
    bool wants_help = ts_equal(*words, "--help") || ts_equal(*words, "-h");
    if (wants_help || ts_equal(*words, "--version")) {
        puts(wants_help ? ts_program_help(SUBCOMMANDS) : "tilescope " TILESCOPE_VERSION);
        return NULL;
    }
    for (const ts_subcommand *const *each = SUBCOMMANDS; *each; each++)
        if (ts_equal(*words, (*each)->name))
            return run_subcommand(*each, words + 1, has_failure);
    return ts_errorf("There is no command \"%s\".\n%s", ts_excerpt(*words),
                     ts_program_help(SUBCOMMANDS));
}

static void run(void *context) {
    invocation *call = context;
    bool has_failure = false;
    ts_error error = perform(call->words, &has_failure);
    if (!error && (fflush(stdout) || ferror(stdout)))
        error = ts_errorf("Cannot write the output: %s.", strerror(errno));
    if (error)
        fprintf(stderr, "tilescope: %s\n", ts_message(error));
    call->status = error ? 2 : has_failure;
}

int main(int count, char **words) {
    invocation call = {words + (count > 0), 0};
    if (ts_enter(run, &call))
        return call.status;
    fputs("tilescope: Out of memory.\n", stderr);
    return 2;
}
