// The tilescope program.
#include "cli/doctor.h"
#include "commands/help.h"
#include "compiler/cc.h"
#include "doctor/gpu.h"
#include "ranks/merge.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "Usage: tilescope COMMAND\n"
    "\n"
    "  cc [--races] FILE.cu... -o PROGRAM\n"
    "               Build CUDA source for the CPU emulator. It takes nvcc's flags.\n"
    "  doctor [--json] [PROGRAM]\n"
    "               Say why GPU debugging will not work, and how to mend it.\n"
    "  init gdb     Print the line that loads Tilescope, for .gdbinit or .cuda-gdbinit.\n"
    "  init lldb    Print the line for .lldbinit.\n"
    "  report [--json] [--html FILE] CORE...\n"
    "               Triage GPU core dumps or saved reports, and name the rank that differs.\n"
    "  reference    Print the reference of the `tile` commands, as Markdown.\n";

typedef struct {
    int count;
    char **words;
    int status;
} invocation;

static ts_error print_init_line(const char *debugger) {
    bool is_gdb = ts_equal(debugger, "gdb");
    if (!is_gdb && !ts_equal(debugger, "lldb"))
        return "`tilescope init` needs the debugger's name. Write `tilescope init gdb` or `lldb`.";
    char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return ts_errorf("Cannot find this program's own folder: %s.", strerror(errno));
    printf(is_gdb ? "source %s/python/load_gdb.py\n"
                  : "command script import \"%s/python/load_lldb.py\"\n",
           dirname(program));
    free(program);
    return NULL;
}

static void run(void *context) {
    invocation *call = context;
    const char *command = call->count > 1 ? call->words[1] : "";
    ts_error error = NULL;
    bool has_failure = false;
    if (ts_equal(command, "init"))
        error = print_init_line(call->count == 3 ? call->words[2] : NULL);
    else if (ts_equal(command, "doctor"))
        error = ts_run_doctor(call->words + 2, &has_failure);
    else if (ts_equal(command, "cc"))
        error = ts_run_cc(call->words + 2, &has_failure);
    else if (ts_equal(command, "report"))
        error = ts_run_report_of_ranks(call->words + 2, &has_failure);
    else if (ts_equal(command, "probe"))
        error = ts_probe(call->words[2], stdout);
    else if (ts_equal(command, "reference"))
        fputs(ts_reference_text(), stdout);
    else if (ts_equal(command, "--help") || ts_equal(command, "-h"))
        fputs(USAGE, stdout);
    else
        error = ts_errorf("There is no command \"%s\".\n%s", ts_excerpt(command), USAGE);
    if (error)
        fprintf(stderr, "tilescope: %s\n", error);
    call->status = error ? 2 : has_failure;
}

int main(int count, char **words) {
    invocation call = {count, words, 0};
    if (ts_enter(run, &call))
        return call.status;
    fputs("tilescope: Out of memory.\n", stderr);
    return 2;
}
