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

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name, *operands;
    const char *summary; // NULL for one that only Tilescope itself runs.
    ts_error (*run)(char **words, bool *has_failure);
    bool has_own_help;
} subcommand;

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

static ts_error print_init_line(char **words, bool *has_failure) {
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

static ts_error print_reference(char **words, bool *has_failure) {
    (void)words, (void)has_failure;
    fputs(ts_reference_text(ts_commands), stdout);
    return NULL;
}

static ts_error probe(char **words, bool *has_failure) {
    (void)has_failure;
    return ts_probe(*words, stdout);
}

// The man page and the shells' completion read these from the output of --help.
static const subcommand SUBCOMMANDS[] = {
    {"cc", " [--races] FILE.cu... -o PROGRAM",
     "Build CUDA source for the CPU emulator. It takes nvcc's flags.", ts_run_cc, true},
    {"doctor", " [--json] [PROGRAM]", "Say why GPU debugging will not work, and how to mend it.",
     ts_run_doctor, true},
    {"emulate", " [--races] [--json FILE] [--sarif FILE] [--html FILE] [--] PROGRAM ARGUMENT...",
     "Run a program that nvcc built on the CPU, with no GPU or driver.", ts_run_emulate, true},
    {"init", " gdb|lldb",
     "Print the line that loads Tilescope, for .gdbinit, .cuda-gdbinit or .lldbinit.",
     print_init_line},
    {"probe", "", NULL, probe, true},
    {"reference", "", "Print the reference of the `tile` commands, as Markdown.", print_reference},
    {"report", " [--json] [--html FILE] CORE...",
     "Triage GPU core dumps or saved reports, and name the rank that differs.",
     ts_run_report_of_ranks, true},
    {"run", " [--nan] [--hang SECONDS] [--html FILE] [--json] -- PROGRAM ARGUMENT...",
     "Run a program with no debugger, and explain a fault, a NaN or a hang in its kernels.",
     ts_run_program, true},
    {"translate", "", NULL, ts_run_translate, true},
};

static const char *usage(void) {
    ts_text text = {0};
    ts_add(&text, "Usage: tilescope COMMAND\n\n");
    for (const subcommand *each = SUBCOMMANDS; each < SUBCOMMANDS + TS_COUNT(SUBCOMMANDS); each++)
        if (each->summary)
            ts_addf(&text, "  %s%s\n      %s\n", each->name, each->operands, each->summary);
    ts_add(&text, "  --help\n      Print this. After a command, print that command's options.\n"
                  "  --version\n      Print the version.");
    return ts_string(&text);
}

static bool asks_for_help(const char *word) {
    return ts_equal(word, "--help") || ts_equal(word, "-h");
}

static ts_error perform(char **words, bool *has_failure) {
    if (!*words)
        return ts_errorf("Name a command.\n%s", usage());
    if (asks_for_help(*words) || ts_equal(*words, "--version")) {
        puts(asks_for_help(*words) ? usage() : "tilescope " TILESCOPE_VERSION);
        return NULL;
    }
    for (const subcommand *each = SUBCOMMANDS; each < SUBCOMMANDS + TS_COUNT(SUBCOMMANDS); each++) {
        if (!ts_equal(*words, each->name))
            continue;
        if (each->has_own_help || !asks_for_help(words[1]))
            return each->run(words + 1, has_failure);
        printf("Usage: tilescope %s%s\n%s\n", each->name, each->operands, each->summary);
        return NULL;
    }
    return ts_errorf("There is no command \"%s\".\n%s", ts_excerpt(*words), usage());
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
