#include "tools/emulate/emulate.h"

#include "base/text.h"
#include "doctor/child.h"
#include "tools/options.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 };

static const char USAGE[] =
    "Usage: tilescope emulate [--races] [--] PROGRAM [ARGUMENT]...\n"
    "Run a program that nvcc built on the CPU, with no GPU or driver.\n"
    "\n"
    "  --races   Also look for races, and for reads of memory that was never written.\n"
    "\n"
    "Exit status: the program's own, or 1 in place of 0 if a kernel faulted or raced.";

static void add_to_variable(const char *name, const char *addition) {
    const char *earlier = getenv(name) ?: "";
    setenv(name, ts_format("%s%s%s", earlier, *earlier ? ":" : "", addition), true);
}

ts_error ts_preload_emulator(void) {
    struct utsname machine;
    if (!uname(&machine) && !ts_equal(machine.machine, "x86_64"))
        return ts_errorf("The emulator runs on x86-64 only, and this is %s.", machine.machine);
    const char *folder = ts_format("%s/emulator", ts_own_folder() ?: ".");
    const char *library = ts_format("%s/libtilescope-emulator.so", folder);
    if (access(library, R_OK))
        return ts_errorf(
            "The emulator needs %s. Run scripts/build, or copy it along with the program.",
            library);
    // The loader's variables cannot hold these characters. The program inherits the folder, and
    // keeps this process's number.
    if (strpbrk(folder, " :;$"))
        folder = ts_format("/proc/%d/fd/%d", getpid(), open(folder, O_PATH));
    add_to_variable("LD_PRELOAD", ts_format("%s/libtilescope-emulator.so", folder));
    // There the emulator goes by the names of the driver and of other libraries.
    const char *searched = getenv("LD_LIBRARY_PATH") ?: "";
    setenv("LD_LIBRARY_PATH", ts_format("%s/libraries%s%s", folder, *searched ? ":" : "", searched),
           true);
    // ASan would refuse to start behind another library.
    add_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    return NULL;
}

ts_error ts_run_emulate(char **words, bool *has_failure) {
    static const struct option options[] = {
        {"races", no_argument, NULL, 'R'}, {"help", no_argument, NULL, 'h'}, {0}};
    (void)has_failure;
    for (int letter = 0; letter != -1;) {
        TS_TRY(ts_next_option(words, "+:h", options, USAGE, &letter));
        if (letter == 'h') {
            puts(USAGE);
            return NULL;
        }
        if (letter == 'R')
            setenv("TILESCOPE_RACES", "1", true);
    }
    char **command = ts_operands(words);
    if (!*command)
        return ts_errorf("Name the program to run.\n%s", USAGE);
    TS_TRY(ts_preload_emulator());
    execvp(*command, command);
    int cause = errno;
    bool is_here = cause == ENOENT && !access(*command, X_OK) && !strchr(*command, '/');
    fprintf(stderr, "tilescope: Cannot run %s: %s.%s\n", ts_fit(*command, SIZE_MAX),
            strerror(cause),
            is_here ? " For a program in this folder, write ./ before its name." : "");
    exit(cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE);
}
