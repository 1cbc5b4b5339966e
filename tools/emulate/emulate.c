#include "tools/emulate/emulate.h"

#include "base/text.h"
#include "doctor/child.h"
#include "targets/emulator/starting.h"
#include "tools/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 };

static const char USAGE[] =
    "Usage: tilescope emulate [--races] [--] PROGRAM [ARGUMENT]...\n"
    "Run a program that nvcc built on the CPU, with no GPU or driver.\n"
    "\n"
    "  --races   Also look for races, and for reads of memory that was never written.\n"
    "\n"
    "Exit status: the program's own, or 1 in place of 0 if a kernel faulted or raced.";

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
